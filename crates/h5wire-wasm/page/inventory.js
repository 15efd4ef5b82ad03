/** What the file would cost to load, and what it reaches for. */

import { byId, element, fill, number, size, tableRow } from "./dom.js";

const TARGETS = /** @type {const} */ ([
  ["external_links", "External links"],
  ["external_storage", "External storage"],
  ["virtual_sources", "Virtual sources"],
  ["external_references", "External references"],
]);
const PLUGINS = /** @type {const} */ ([
  ["plugin_filters", "Plugin filters"],
  ["user_links", "User-defined links"],
]);

const DATA_STATES = {
  nothing_stored: "nothing stored",
  verified: "verified",
  no_checksum: "no checksum",
  not_decoded: "could not be decoded",
  not_read: "not read",
  damaged: "damaged",
};

/**
 * @param {import("./messages.js").Checked} checked
 * @param {(path: string) => void} onPath
 */
export function showInventory({ report: { inventory }, counts }, onPath) {
  const link = (/** @type {string} */ path) =>
    Object.assign(element("button", "link", path), { onclick: () => onPath(path) });
  const least = inventory.partial ? "≥ " : "";
  fill(
    byId("inventory-note"),
    inventory.partial ? "partial: only what was checked is counted" : "",
  );
  const totals = [
    ["Objects", number(inventory.objects), "groups, datasets and named types"],
    ["Stored", size(inventory.stored_bytes), "what the data takes in the file"],
    ["Declared", size(inventory.declared_bytes), "all elements, written or not"],
    ["To load", size(inventory.load_bytes), "about the memory that h5py takes"],
  ].map(([name, value, meaning]) => {
    const parts = [element("dd", "answer", least + value), element("dd", "note", meaning)];
    return element("div", "", element("dt", "", name), ...parts);
  });

  const reaches = [
    ...TARGETS.flatMap(([key, title]) => {
      const rows = inventory[key].map(({ path, file, target }) => [link(path), file, target ?? ""]);
      return table(title, counts[key], ["Path", "File", "Object"], rows);
    }),
    ...PLUGINS.flatMap(([key, title]) => {
      const rows = inventory[key].map(({ path, id, name }) => [link(path), String(id), name]);
      return table(title, counts[key], ["Path", "ID", "Name"], rows);
    }),
  ];
  const sizes = inventory.datasets.map((cost) => [
    link(cost.path),
    ...[cost.load_bytes, cost.stored_bytes, cost.declared_bytes].map(size),
    DATA_STATES[cost.data],
  ]);
  const heads = ["Most to load first", "To load", "Stored", "Declared", "Data"];
  fill(
    byId("inventory"),
    element("dl", "", ...totals),
    ...reaches,
    ...table("Datasets", counts.datasets, heads, sizes, "sizes"),
  );
}

/**
 * A titled table, or nothing if it has no rows.
 * @param {string} title
 * @param {number} total
 * @param {string[]} heads
 * @param {(Node | string)[][]} rows
 * @returns {HTMLElement[]}
 */
function table(title, total, heads, rows, className = "") {
  if (total === 0) return [];
  const shown =
    rows.length < total
      ? `${rows.length} of ${number(total)}; the saved report has all`
      : number(total);
  const body = element(
    "table",
    className,
    tableRow("th", heads),
    ...rows.map((cells) => tableRow("td", cells)),
  );
  const details = element(
    "details",
    "",
    element("summary", "", `${title} `, element("span", "muted", shown)),
    element("div", "scroll", body),
  );
  details.open = true;
  return [details];
}
