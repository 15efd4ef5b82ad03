/** The object tree. Only the rows in view exist, so its size does not matter. */

import { byId, count, element, fill, number, size } from "./dom.js";

/** @typedef {import("./messages.js").Row} Row */

/** As many as the style sheet has room for. */
const ROWS_IN_VIEW = 12;
/** Browsers cap an element's height, so a longer list scrolls faster. */
const MAX_SCROLLED_ROWS = 250_000;
/** A tree with no more rows than this starts with every group open. */
const SMALL = 200;

/** @type {(row: Row) => string} */
function summary({ kind, shape, datatype, file, target, same_as, error }) {
  if (error !== null) return error.message;
  if (same_as !== null) return `same as ${same_as}`;
  if (kind === "soft") return `→ ${target}`;
  if (kind === "external") return `→ ${target} in ${file}`;
  if (kind === "user") return "user-defined link";
  if (kind === "datatype") return `datatype ${datatype}`;
  if (kind !== "dataset") return "";
  return `[${shape ? shape.map(number).join(" × ") || "scalar" : "empty"}] ${datatype}`;
}

export class Tree {
  #view = byId("tree");
  #filter = byId("filter", HTMLInputElement);
  #onChoose;
  /** @type {Row[]} Depth first. */
  #rows = [];
  /** @type {Map<number | null, string>} */
  #paths = new Map();
  /** @type {Set<number>} The groups that are open, as indexes into `#rows`. */
  #open = new Set();
  /** @type {number[]} The rows that can be scrolled to. */
  #listed = [];
  /** The chosen row and the first in view, as indexes into `#listed`. */
  #chosen = 0;
  #top = 0;

  /** @param {(address: number) => void} onChoose */
  constructor(onChoose) {
    this.#onChoose = onChoose;
    this.#view.addEventListener("keydown", (event) => this.#press(event));
    this.#view.addEventListener("scroll", () => {
      const top = Math.round(this.#view.scrollTop / this.#step());
      if (top !== this.#top) this.#render(top);
    });
    this.#filter.addEventListener("input", () => this.#list(0));
  }

  clear() {
    [this.#rows, this.#paths, this.#open] = [[], new Map(), new Set([0])];
    this.#filter.value = "";
    fill(byId("tree-count"), "listing…");
    this.#list(0);
  }

  /** @param {{ rows: Row[], isLast: boolean, truncated: boolean }} batch */
  add({ rows, isLast, truncated }) {
    for (const row of rows) {
      this.#rows.push(row);
      if (row.same_as === null) this.#paths.set(row.address, row.path);
    }
    if (!isLast) return;
    if (this.#rows.length <= SMALL) this.#open = new Set(this.#rows.keys());
    const links = count(this.#rows.length - 1, "link");
    fill(byId("tree-count"), truncated ? `the first ${links}` : links);
    this.#list(0);
  }

  /** @param {number} address */
  pathOf(address) {
    return this.#paths.get(address);
  }

  /**
   * Works out which rows the filter, or else the open groups, let through.
   * @param {number} chosen
   */
  #list(chosen) {
    const wanted = this.#filter.value.trim().toLowerCase();
    let closedDepth = Infinity;
    this.#listed = [];
    this.#rows.forEach(({ path, depth }, index) => {
      if (wanted ? !path.toLowerCase().includes(wanted) : depth > closedDepth) return;
      closedDepth = this.#open.has(index) ? Infinity : depth;
      this.#listed.push(index);
    });
    const height = Math.min(this.#listed.length, MAX_SCROLLED_ROWS) / ROWS_IN_VIEW;
    byId("tree-extent").style.height = `${height * 100}%`;
    this.#reveal(chosen);
  }

  /** The pixels of scrolling that move the list by one row. */
  #step() {
    const { scrollHeight, clientHeight } = this.#view;
    return (scrollHeight - clientHeight) / (this.#listed.length - ROWS_IN_VIEW) || 1;
  }

  /**
   * Whether a row is open; `undefined` if it cannot be opened.
   * @param {number} index
   */
  #isOpen(index) {
    const hasLinks = this.#rows[index + 1]?.depth > this.#rows[index]?.depth;
    return hasLinks && !this.#filter.value.trim() ? this.#open.has(index) : undefined;
  }

  /** @param {number} place */
  #toggle(place) {
    const index = this.#listed[place];
    if (this.#isOpen(index) === undefined) return;
    if (!this.#open.delete(index)) this.#open.add(index);
    this.#list(place);
  }

  /** @param {number} place */
  #choose(place) {
    this.#reveal(Math.max(Math.min(place, this.#listed.length - 1), 0));
    const address = this.#rows[this.#listed[this.#chosen]]?.address;
    if (typeof address === "number") this.#onChoose(address);
  }

  /** @param {number} place */
  #reveal(place) {
    this.#chosen = place;
    const lastTop = Math.max(this.#listed.length - ROWS_IN_VIEW, 0);
    this.#render(Math.min(Math.max(this.#top, place - ROWS_IN_VIEW + 1), place, lastTop));
    this.#view.scrollTop = this.#top * this.#step();

    const row = this.#rows[this.#listed[place]];
    const { stored_bytes = 0, declared_bytes = 0 } = row?.cost ?? {};
    const cost = row?.cost && `${size(stored_bytes)} stored of ${size(declared_bytes)}`;
    const facts = row ? [row.path, summary(row), cost] : [this.#rows.length && "No path matches."];
    fill(byId("tree-note"), facts.filter(Boolean).join(" · "));
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const [place, listed] = [this.#chosen, this.#listed];
    const isOpen = this.#isOpen(listed[place]);
    const depthOf = (/** @type {number} */ index) => this.#rows[index].depth;
    const isParent = (/** @type {number} */ index) =>
      index < listed[place] && depthOf(index) < depthOf(listed[place]);
    const action = {
      ArrowUp: () => this.#choose(place - 1),
      ArrowDown: () => this.#choose(place + 1),
      PageUp: () => this.#choose(place - ROWS_IN_VIEW),
      PageDown: () => this.#choose(place + ROWS_IN_VIEW),
      Home: () => this.#choose(0),
      End: () => this.#choose(Infinity),
      Enter: () => this.#toggle(place),
      ArrowRight: () => (isOpen ? this.#choose(place + 1) : this.#toggle(place)),
      ArrowLeft: () =>
        isOpen ? this.#toggle(place) : this.#choose(listed.findLastIndex(isParent)),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  /** @param {number} top */
  #render(top) {
    this.#top = top;
    const isFiltered = this.#filter.value.trim() !== "";
    const items = this.#listed.slice(top, top + ROWS_IN_VIEW).map((index, below) => {
      const [row, place] = [this.#rows[index], top + below];
      const item = element(
        "div",
        `row ${row.kind} ${row.error === null ? "" : "error"}`,
        element("span", "name", isFiltered || index === 0 ? row.path : row.name),
        element("span", "muted", summary(row)),
      );
      Object.assign(item, {
        id: `row-${index}`,
        role: "treeitem",
        ariaLevel: row.depth + 1,
        ariaSelected: place === this.#chosen,
        ariaExpanded: this.#isOpen(index) ?? null,
      });
      item.style.setProperty("--depth", String(isFiltered ? 0 : row.depth));
      item.addEventListener("click", () => {
        this.#choose(place);
        this.#toggle(place);
      });
      return item;
    });
    fill(byId("tree-rows"), ...items);
    this.#view.setAttribute("aria-activedescendant", items[this.#chosen - top]?.id ?? "");
  }
}
