/** A hex dump around a range of the file. */

import { byId, count, element, fill, number } from "./dom.js";

const ROWS = 10;
const ROWS_BEFORE = 3;
/** What sixteen columns take, in pixels. */
const WIDE = 550;

/** @typedef {{ offset: number, size: number, structure: string }} Range */

/** Reads can finish out of order, and only the latest is shown. */
let latest = 0;

/**
 * @param {Blob} file
 * @param {Range} range
 * @param {string} tone The class that colours the range.
 */
export async function showBytes(file, { offset, size, structure }, tone) {
  const [dump, request] = [byId("bytes"), ++latest];
  const columns = dump.clientWidth >= WIDE ? 16 : 8;
  const rowsInFile = Math.ceil(file.size / columns);
  const firstRow = Math.min(Math.floor(offset / columns) - ROWS_BEFORE, rowsInFile - ROWS);
  const start = Math.max(firstRow, 0) * columns;
  const read = file.slice(start, start + ROWS * columns).arrayBuffer();
  const buffer = await read.catch(() => undefined);
  if (request !== latest) return;

  const bytes = new Uint8Array(buffer ?? new ArrayBuffer(0));
  const digits = Math.max(file.size.toString(16).length, 6);
  const rows = [];
  for (let at = 0; at < bytes.length; at += columns) {
    const row = [...bytes.subarray(at, at + columns)];
    const [from, to] = [offset, offset + size].map((edge) => Math.max(edge - start - at, 0));
    const hex = row.map((byte) => byte.toString(16).padStart(2, "0"));
    const text = row.map((byte) => (byte >= 32 && byte < 127 ? String.fromCharCode(byte) : "·"));
    rows.push(
      element(
        "div",
        "",
        element("span", "muted", `${(start + at).toString(16).padStart(digits, "0")}  `),
        ...marked(hex, from, to, " "),
        "   ".repeat(columns - row.length) + "  ",
        ...marked(text, from, to, ""),
      ),
    );
  }
  dump.className = tone;
  fill(dump, ...rows);
  fill(byId("bytes-place"), `${structure}, ${count(size, "byte")} at ${number(offset)}`);

  const end = `The file ends at byte ${number(file.size)}`;
  fill(
    byId("bytes-note"),
    !buffer
      ? "The file can no longer be read. If it changed, choose it again."
      : offset >= file.size
        ? `${end}, before this range starts.`
        : offset + size > file.size
          ? `${end}, before this range does.`
          : offset + size > start + bytes.length
            ? "The range goes on past these bytes."
            : "",
  );
}

/**
 * Joins cells, with those from `from` up to `to` marked.
 * @type {(cells: string[], from: number, to: number, gap: string) => (Node | string)[]}
 */
function marked(cells, from, to, gap) {
  const inside = cells.slice(from, to);
  if (inside.length === 0) return [cells.join(gap)];
  return [
    [...cells.slice(0, from), ""].join(gap),
    element("mark", "", inside.join(gap)),
    ["", ...cells.slice(to)].join(gap),
  ];
}
