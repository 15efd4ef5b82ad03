/** The chosen object: its facts, and its data, attributes and header, each read when it is shown. */

import { byId, count, element, fill, number, sentence, size, tableRow } from "./dom.js";
import { Preview } from "./preview.js";
import { Latest } from "./session.js";
import { dimensions, isSingle, spell, summary } from "./words.js";

/** A long datatype must not push the other facts out of view. */
const MAX_SUMMARY = 60;
const TABS = /** @type {const} */ (["data", "attributes", "header"]);

/** @typedef {import("./messages.js").Calls} Calls */

export class ObjectPanel {
  #preview = new Preview();
  #latest = { dataset: new Latest(), attributes: new Latest(), header: new Latest() };
  #onRange;
  #onPath;
  /**
   * @type {{ session: import("./session.js").Session, row: import("./h5wire/index.js").Entry,
   *   loaded: Set<string>, storage: string } | undefined}
   */
  #shown;
  /** @type {import("./messages.js").Checked["costs"] | undefined} */
  #costs;
  /** @type {(typeof TABS)[number]} The tab that the user asked for last. */
  #wanted = "data";

  /**
   * @param {(range: import("./bytes.js").Range) => void} onRange
   * @param {(path: string) => boolean} onPath
   */
  constructor(onRange, onPath) {
    this.#onRange = onRange;
    this.#onPath = onPath;
    for (const tab of TABS) {
      byId(`tab-${tab}`).addEventListener("change", () => this.#showTab((this.#wanted = tab)));
    }
  }

  clear(note = "") {
    this.#shown = undefined;
    for (const latest of Object.values(this.#latest)) latest.cancel();
    this.#preview.clear();
    for (const id of ["object-path", "object-facts", "attribute-count"]) fill(byId(id));
    for (const id of ["tabs", ...TABS]) byId(id).hidden = true;
    fill(byId("object-note"), note);
  }

  /** @param {import("./messages.js").Checked["costs"]} costs */
  setCosts(costs) {
    this.#costs = costs;
    this.#showFacts();
  }

  /**
   * @param {import("./session.js").Session} session
   * @param {import("./h5wire/index.js").Entry} row
   */
  show(session, row) {
    if (row === this.#shown?.row) return;
    this.clear();
    this.#shown = { session, row, loaded: new Set(), storage: "" };
    fill(byId("object-path"), row.path);
    this.#showFacts();
    if (row.address === null) return this.#showLink(row);
    if (row.error) fill(byId("object-note"), element("p", "fault", sentence(row.error.message)));
    const has = {
      data: row.kind === "dataset",
      attributes: row.kind !== "unreadable",
      header: true,
    };
    for (const tab of TABS) byId(`tab-${tab}`, HTMLInputElement).disabled = !has[tab];
    byId("tabs").hidden = false;
    this.#showTab([this.#wanted, ...TABS].find((tab) => has[tab]) ?? "header");
    if (has.attributes) this.#load("attributes");
    if (has.data) this.#loadDataset();
  }

  #showFacts() {
    if (!this.#shown) return;
    const [{ row, storage }, costs] = [this.#shown, this.#costs];
    const at = costs?.addresses.indexOf(row.address ?? NaN) ?? -1;
    const cost =
      costs && at >= 0 && `${size(costs.stored[at])} stored, ${size(costs.load[at])} to load`;
    const kind = row.address === null ? `${row.kind} link` : row.kind;
    fill(
      byId("object-facts"),
      [kind, !row.error && spell(summary(row), false, MAX_SUMMARY), storage, cost]
        .filter(Boolean)
        .join(" · "),
    );
  }

  /** @param {import("./h5wire/index.js").Entry} row */
  #showLink({ kind, path, target }) {
    const note = byId("object-note");
    if (kind !== "soft" || target === null)
      return fill(note, "This page does not follow such a link.");
    const whole = target.startsWith("/") ? target : `${path}/../${target}`;
    const regular = whole.replace(/\/[^/]*\/\.\.(?=\/)/, "").replace(/\/+\.?(?=\/|$)/g, "") || "/";
    const button = element("button", "button", "Go to its target");
    button.onclick = () => this.#onPath(regular) || fill(note, "The listing has no such path.");
    fill(note, button);
  }

  /** @param {(typeof TABS)[number]} shown */
  #showTab(shown) {
    byId(`tab-${shown}`, HTMLInputElement).checked = true;
    for (const tab of TABS) byId(tab).hidden = tab !== shown;
    if (shown === "data") this.#preview.wake();
    else this.#load(shown);
  }

  #loadDataset() {
    const shown = this.#shown;
    if (!shown || shown.row.address === null) return;
    const [session, address] = [shown.session, shown.row.address];
    const show = (/** @type {ReturnType<Calls["dataset"]>} */ dataset) => {
      const { layout, chunkShape, filters } = dataset;
      const pipeline = filters.map(({ id, name }) => name || `filter ${id}`);
      shown.storage = [
        chunkShape ? `chunks of ${dimensions(chunkShape)}` : layout,
        ...pipeline,
      ].join(", ");
      this.#showFacts();
      this.#preview.open(dataset, (slices, field) => session.call("read", address, slices, field));
    };
    this.#latest.dataset.take(session.call("dataset", address), show, (message) =>
      this.#preview.fail(message),
    );
  }

  /** @param {"attributes" | "header"} tab */
  #load(tab) {
    const { session, row, loaded } = this.#shown ?? {};
    if (!session || typeof row?.address !== "number" || loaded?.has(tab)) return;
    loaded?.add(tab);
    const view = byId(tab);
    fill(view, element("p", "muted", "Reading…"));
    const answer =
      tab === "header"
        ? session.call(tab, row.address).then((found) => () => header(found, this.#onRange))
        : session.call(tab, row.address).then((found) => () => attributes(found));
    this.#latest[tab].take(
      answer,
      (draw) => fill(view, ...draw()),
      (message) => fill(view, element("p", "fault", sentence(message))),
    );
  }
}

/** @type {(shown: number, all: number, noun: string) => HTMLElement[]} */
const omitted = (shown, all, noun) =>
  shown < all ? [element("p", "note", `The first ${number(shown)} of ${count(all, noun)}.`)] : [];

/** @type {(found: ReturnType<Calls["attributes"]>) => HTMLElement[]} */
function attributes({ count: all, first, loss }) {
  fill(byId("attribute-count"), number(all));
  if (all === 0) return [element("p", "muted", "None.")];
  const rows = first.map(({ name, shape, datatype, value, error }) => {
    const length = shape?.reduce((product, side) => product * side, 1) ?? 0;
    const isCut = Boolean(shape?.length) && Object(value).length < length;
    const text = shape ? spell(value, isSingle(datatype)) : "";
    const lines = text.split(/\r?\n/).map((line) => element("div", "", line));
    const shown = element("div", "value", ...lines, isCut ? `… ${number(length)} in all` : "");
    const type = `${shape?.length === 0 ? "" : `[${dimensions(shape)}] `}${datatype?.text}`;
    return tableRow("td", [
      element("b", "", name ?? "?"),
      error ? element("span", "fault", error.message.replace(/^@\d+: /, "")) : shown,
      element("span", "note", datatype ? spell(type, false, 200) : ""),
    ]);
  });
  const heads = tableRow("th", ["Name", "Value", "Type"]);
  const warning = loss
    ? [element("p", "fault", `Some values are lost, and show as empty: ${loss}`)]
    : [];
  return [
    ...warning,
    element("table", "", heads, ...rows),
    ...omitted(first.length, all, "attribute"),
  ];
}

/**
 * @param {ReturnType<Calls["header"]>} found
 * @param {(range: import("./bytes.js").Range) => void} onRange
 * @returns {HTMLElement[]}
 */
function header({ count: all, header: { chunks, ...prefix } }, onRange) {
  /** @type {(range: import("./bytes.js").Range, className: string) => HTMLElement} */
  const title = (range, className) => {
    const place = element(
      "span",
      "note",
      ` ${count(range.size, "byte")} at ${number(range.offset)}`,
    );
    const button = element("button", `link ${className}`, range.structure, place);
    button.onclick = () => onRange(range);
    return button;
  };
  const parts = chunks.flatMap(({ offset, size, messages, errors }) => [
    title({ offset, size, structure: "header chunk" }, "chunk"),
    ...errors.map((error) => element("p", "fault", error)),
    ...messages.map(({ type, name, offset, size, fields, error }) =>
      element(
        "div",
        "message",
        title({ offset, size, structure: `${name ?? `type ${type}`} message` }, ""),
        fieldList(fields ?? {}),
        element("p", "fault", error ?? ""),
      ),
    ),
  ]);
  const shown = chunks.reduce((sum, { messages }) => sum + messages.length, 0);
  return [fieldList(prefix), ...parts, ...omitted(shown, all, "message")];
}

/** @type {(fields: Record<string, unknown>) => HTMLElement} */
function fieldList(fields) {
  const set = Object.entries(fields).filter(([, value]) => value !== null);
  const items = set.flatMap(([name, value]) => [
    element("dt", "", name.replaceAll("_", " ")),
    element("dd", "", spell(Object(value).text ?? value)),
  ]);
  return element("dl", "fields", ...items);
}
