/** A hex dump that scrolls, with a range of the file marked. */

import { byId, count, element, fill, number } from "./dom.js";
import { MAX_SCROLLED_ROWS, Scroller } from "./scroller.js";

const ROW_HEIGHT = 1.125;
const ROWS_BEFORE = 2;
/** What sixteen columns take, in pixels. */
const WIDE = 590;
/** The bytes in one read, which is a multiple of any row, and the most reads that are kept. */
const BLOCK = 16384;
const KEPT_BLOCKS = 64;

/** @typedef {{ offset: number, size: number, structure: string }} Range */

export class Bytes {
  #view = byId("bytes");
  #scroller = new Scroller(this.#view, ROW_HEIGHT, (row) => this.#row(row));
  /**
   * @type {{ session: import("./session.js").Session, size: number,
   *   blocks: Map<number, Uint8Array | undefined> } | undefined}
   */
  #file;
  /** @type {Range | undefined} */
  #range;
  #columns = 8;
  /** The first byte that scrolling reaches. In a large file, that is some way before the range. */
  #start = 0;

  constructor() {
    const input = byId("offset", HTMLInputElement);
    input.addEventListener("input", () => input.setCustomValidity(""));
    byId("offset-form").addEventListener("submit", (event) => {
      event.preventDefault();
      const offset = Number(input.value.replace(/[\s,_]/g, ""));
      if (Number.isSafeInteger(offset) && offset >= 0) {
        return this.show({ offset, size: 1, structure: "typed offset" }, "plain");
      }
      input.setCustomValidity("Type an offset, such as 4096 or 0x1000.");
      input.reportValidity();
    });
    new ResizeObserver(() => this.#columns !== this.#fitting() && this.#layOut()).observe(
      this.#view,
    );
  }

  /** @param {import("./session.js").Session} session */
  open(session) {
    this.#file = undefined;
    this.clear("");
    session.size.then(
      (size) => {
        this.#file = { session, size, blocks: new Map() };
        this.#layOut();
      },
      (error) => this.clear(error.message),
    );
  }

  /** @param {string} reason */
  clear(reason) {
    this.#range = undefined;
    this.#scroller.setLength(0);
    this.#scroller.moveTo(0);
    fill(byId("bytes-place"), reason);
  }

  /**
   * @param {Range} range
   * @param {string} tone The class that colours it.
   */
  show(range, tone) {
    this.#range = range;
    this.#view.className = tone;
    this.#layOut();
  }

  #fitting() {
    return this.#view.clientWidth >= WIDE ? 16 : 8;
  }

  #layOut() {
    if (!this.#file || !this.#range) return;
    const [{ offset, size, structure }, end] = [this.#range, this.#file.size];
    const columns = (this.#columns = this.#fitting());
    const rowsInFile = Math.ceil(end / columns);
    const row = Math.min(Math.floor(offset / columns), rowsInFile);
    const first = Math.max(row - MAX_SCROLLED_ROWS / 10, 0);
    this.#start = first * columns;
    this.#scroller.setLength(Math.min(rowsInFile - first, MAX_SCROLLED_ROWS));
    this.#scroller.moveTo(row - first - ROWS_BEFORE);
    const cut = offset + size > end ? `. The file ends at byte ${number(end)}.` : "";
    fill(byId("bytes-place"), `${structure}, ${count(size, "byte")} at ${number(offset)}${cut}`);
  }

  /**
   * The block that holds `offset`, or nothing while it is being read.
   * @param {number} offset
   */
  #block(offset) {
    const [file, start] = [this.#file, offset - (offset % BLOCK)];
    if (!file || file.blocks.has(start)) return file?.blocks.get(start);
    if (file.blocks.size >= KEPT_BLOCKS) file.blocks.clear();
    file.blocks.set(start, undefined);
    file.session.call("bytes", start, Math.min(BLOCK, file.size - start)).then(
      (bytes) => {
        file.blocks.set(start, bytes);
        this.#scroller.render();
      },
      (error) => {
        file.blocks.delete(start);
        this.clear(error.message);
      },
    );
  }

  /** @param {number} index */
  #row(index) {
    const columns = this.#columns;
    const start = this.#start + index * columns;
    const { offset = 0, size = 0 } = this.#range ?? {};
    const row = [
      ...(this.#block(start)
        ?.subarray(start % BLOCK)
        .subarray(0, columns) ?? []),
    ];
    const [from, to] = [offset, offset + size].map((edge) => Math.max(edge - start, 0));
    const hex = row.map((byte) => byte.toString(16).padStart(2, "0"));
    const text = row.map((byte) => (byte >= 32 && byte < 127 ? String.fromCharCode(byte) : "·"));
    const width = number(this.#file?.size ?? 0).length;
    return element(
      "div",
      "",
      element("span", "muted", `${number(start).padStart(width)}  `),
      ...marked(hex, from, to, " "),
      "   ".repeat(columns - row.length) + "  ",
      ...marked(text, from, to, ""),
    );
  }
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
