/** A list of which only the rows in view exist, so its length does not matter. */

import { element, fill } from "./dom.js";

/** Browsers cap an element's height, so a longer list scrolls faster. */
export const MAX_SCROLLED_ROWS = 250_000;

export class Scroller {
  #view;
  #rowHeight;
  #makeRow;
  #rows = element("div", "rows");
  #extent = element("div", "", this.#rows);
  #length = 0;
  /** The first row in view. */
  top = 0;

  /**
   * @param {HTMLElement} view
   * @param {number} rowHeight In `rem`.
   * @param {(index: number) => HTMLElement} makeRow
   */
  constructor(view, rowHeight, makeRow) {
    this.#view = view;
    this.#rowHeight = rowHeight * parseFloat(getComputedStyle(document.documentElement).fontSize);
    this.#makeRow = makeRow;
    this.#rows.role = this.#extent.role = "none";
    view.style.setProperty("--row", `${this.#rowHeight}px`);
    fill(view, this.#extent);
    view.addEventListener("scroll", () => {
      const top = Math.round(view.scrollTop / this.#step());
      if (top === this.top) return;
      this.top = top;
      this.render();
    });
    new ResizeObserver(() => this.moveTo(this.top)).observe(view);
  }

  /** How many rows fit whole. */
  get inView() {
    return Math.max(Math.floor(this.#view.clientHeight / this.#rowHeight), 1);
  }

  /** @param {number} length */
  setLength(length) {
    this.#length = length;
    this.#extent.style.height = `${Math.min(length, MAX_SCROLLED_ROWS) * this.#rowHeight}px`;
  }

  /** @param {number} top */
  moveTo(top) {
    this.top = Math.max(Math.min(top, this.#length - this.inView), 0);
    this.render();
    this.#view.scrollTop = this.top * this.#step();
  }

  /**
   * Scrolls no more than it takes to show a row.
   * @param {number} index
   */
  reveal(index) {
    this.moveTo(Math.min(Math.max(this.top, index - this.inView + 1), index));
  }

  render() {
    const length = Math.max(Math.min(this.inView, this.#length - this.top), 0);
    fill(this.#rows, ...Array.from({ length }, (_, below) => this.#makeRow(this.top + below)));
  }

  /** The pixels of scrolling that move the list by one row. */
  #step() {
    const { scrollHeight, clientHeight } = this.#view;
    const step = (scrollHeight - clientHeight) / (this.#length - this.inView);
    return step > 0 && Number.isFinite(step) ? step : 1;
  }
}
