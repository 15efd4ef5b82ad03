/** Chooses a slice to preview, and works out which indexes a typed one picks. */

/** How much of a dataset a preview starts with. */
const LINE = 10_000;
const HEAT_SIDE = 400;
export const TABLE_ROWS = 200;
export const TABLE_COLUMNS = 32;
/** A last dimension of no more than this holds channels, as in an image of colours. */
const CHANNELS = 4;

/**
 * What a slice picks in one dimension. An index drops the dimension from the result.
 * @typedef {{ start: number, step: number, count: number, isIndex: boolean, size: number }} Axis
 */

/** @type {(shape: number[], isNumeric: boolean) => string} */
export function firstSlice(shape, isNumeric) {
  const rank = shape.length;
  const columns = rank > 2 && shape[rank - 1] <= CHANNELS ? rank - 2 : rank - 1;
  const sides = shape.map((size, dimension) => {
    if (size === 0) return ":";
    if (dimension !== columns && dimension !== columns - 1) return "0";
    const isRows = rank === 1 || dimension < columns;
    const isLine = rank === 1 || shape[isRows ? columns : columns - 1] === 1;
    const most = isNumeric ? (isLine ? LINE : HEAT_SIDE) : isRows ? TABLE_ROWS : TABLE_COLUMNS;
    return size > most ? `0:${most}` : ":";
  });
  return sides.join(", ");
}

/**
 * @param {string} text A slice that the module has accepted.
 * @param {number[]} shape
 * @param {number[]} resultShape
 * @returns {Axis[]}
 */
export function axesOf(text, shape, resultShape) {
  const parts = text
    .replace(/[\s_[\]()]/g, "")
    .split(",")
    .filter(Boolean);
  const dots = parts.indexOf("...");
  if (dots >= 0) parts.splice(dots, 1, ...Array(shape.length - parts.length + 1).fill(":"));
  const counts = [...resultShape];
  /** @type {(text?: string) => number | undefined} */
  const integer = (text) =>
    text ? (text[0] === "-" ? -1 : 1) * Number(text.replace(/^[-+]/, "")) : undefined;
  return shape.map((size, dimension) => {
    const fields = (parts[dimension] ?? ":").split(":");
    const step = integer(fields[2]) ?? 1;
    const given = integer(fields[0]) ?? (step < 0 ? -1 : 0);
    const start = Math.max(Math.min(given < 0 ? given + size : given, size - 1), 0);
    const isIndex = fields.length === 1;
    return { start, step, isIndex, size, count: isIndex ? 1 : (counts.shift() ?? 0) };
  });
}

/**
 * The slice that comes before or after, along the first dimension that has more.
 * @param {Axis[]} axes
 * @param {-1 | 1} direction
 * @param {number[]} spans How far each dimension moves. The last part may be shorter than that.
 * @returns {string | undefined}
 */
export function neighbour(axes, direction, spans) {
  const moving = axes.findIndex(({ step, size }, at) => step > 0 && spans[at] < size);
  const axis = axes[moving];
  if (!axis || (direction < 0 ? axis.start === 0 : axis.start + spans[moving] >= axis.size)) return;
  const sides = axes.map(({ start, step, isIndex, size }, at) => {
    const first = at === moving ? Math.max(start + direction * spans[at], 0) : start;
    const end = first + spans[at];
    if (isIndex) return String(first);
    if (first === 0 && end >= size) return step === 1 ? ":" : `::${step}`;
    return `${first}:${end < 0 ? "" : end}${step === 1 ? "" : `:${step}`}`;
  });
  return sides.join(", ");
}
