/** What the file would cost to load, and what it reaches for. */

import { byId, element, fill, number, size } from "./dom.js";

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

/**
 * @param {import("./types.js").Inventory} inventory
 * @param {Record<string, number>} counts
 */
export function showInventory(inventory, counts) {
  const totals = [
    ["Objects", number(inventory.objects)],
    ["Stored", size(inventory.stored_bytes)],
    ["Declared", size(inventory.declared_bytes)],
    ["To load", size(inventory.load_bytes)],
  ].map(([name, value]) => element("div", "", element("dt", "", name), element("dd", "", value)));

  const reaches = [
    ...TARGETS.flatMap(([key, title]) => {
      const rows = inventory[key].map(({ path, file, target }) => [path, file, target ?? ""]);
      return table(title, counts[key], ["Path", "File", "Object"], rows);
    }),
    ...PLUGINS.flatMap(([key, title]) => {
      const rows = inventory[key].map(({ path, id, name }) => [path, String(id), name]);
      return table(title, counts[key], ["Path", "ID", "Name"], rows);
    }),
  ];
  const sizes = inventory.datasets.map((cost) => [
    cost.path,
    size(cost.stored_bytes),
    size(cost.declared_bytes),
  ]);
  const heads = ["Largest first", "Stored", "Declared"];
  fill(
    byId("inventory"),
    element("dl", "", ...totals),
    ...(reaches.length
      ? reaches
      : [element("p", "", "Nothing found names another file or needs a plugin.")]),
    ...table("Datasets", counts.datasets, heads, sizes, "sizes"),
  );
}

/**
 * A titled table, or nothing if it has no rows.
 * @param {string} title
 * @param {number} total
 * @param {string[]} heads
 * @param {string[][]} rows
 * @returns {HTMLElement[]}
 */
function table(title, total, heads, rows, className = "") {
  if (total === 0) return [];
  /** @type {(tag: "th" | "td", cells: string[]) => HTMLElement} */
  const row = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  const shown =
    rows.length < total
      ? `${rows.length} of ${number(total)}; the saved report has all`
      : number(total);
  const body = element(
    "table",
    className,
    row("th", heads),
    ...rows.map((cells) => row("td", cells)),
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
