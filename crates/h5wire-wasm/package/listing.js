/** Turns the module's breadth-first entries into the order and the paths that people expect. */

/**
 * An entry as the module gives it: others are named by their index.
 * @typedef {Omit<import("./types.js").Entry, "path" | "depth" | "same_as">
 *   & { parent: number, same_as: number | null }} RawEntry
 */

/** As in a report. Without it, the paths of nested groups take quadratic room. */
const MAX_PATH = 1024;

/** @type {(group: string, name: string) => string} */
function join(group, name) {
  const path = `${group}/${name}`;
  if (path.length <= MAX_PATH || group === "") return path;
  return `…${path.slice(path.indexOf("/", Math.min(path.length - MAX_PATH, group.length)))}`;
}

/**
 * @param {RawEntry[]} raw
 * @returns {import("./types.js").Entry[]}
 */
export function arrange(raw) {
  /** @type {import("./types.js").Entry[]} */
  const entries = [];
  /** @type {number[][]} */
  const children = [];
  for (const [index, { parent, name, same_as, address }] of raw.entries()) {
    const { kind, shape, datatype, file, target, error } = raw[same_as ?? index];
    entries.push({
      path: join(parent === 0 ? "" : entries[parent].path, name),
      name,
      depth: index === 0 ? 0 : entries[parent].depth + 1,
      kind,
      address,
      same_as: same_as === null ? null : entries[same_as].path,
      shape,
      datatype,
      file,
      target,
      error,
    });
    if (index > 0) (children[parent] ??= []).push(index);
  }

  /** @type {(a: number, b: number) => number} */
  const lastFirst = (a, b) => (raw[a].name < raw[b].name ? 1 : -1);
  const [ordered, stack] = [/** @type {typeof entries} */ ([]), [0]];
  for (let index; (index = stack.pop()) !== undefined;) {
    ordered.push(entries[index]);
    for (const child of children[index]?.sort(lastFirst) ?? []) stack.push(child);
  }
  return ordered;
}
