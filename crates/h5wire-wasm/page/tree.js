/** The object tree, and its filter. */

import { byId, count, element, fill, number } from "./dom.js";
import { Scroller } from "./scroller.js";
import { summary } from "./words.js";

/** @typedef {import("./h5wire/index.js").Entry} Row */

const ROW_HEIGHT = 1.5;
/** A tree with no more rows than this starts with every group open. */
const SMALL = 200;

export class Tree {
  #view = byId("tree");
  #filter = byId("filter", HTMLInputElement);
  #scroller = new Scroller(this.#view, ROW_HEIGHT, (place) => this.#item(place));
  #onChoose;
  /** @type {Row[]} Depth first. */
  #rows = [];
  /** @type {Map<number | null, string>} */
  #paths = new Map();
  /** @type {Set<number>} The groups that are open, as indexes into `#rows`. */
  #open = new Set();
  /** @type {number[]} The rows that can be scrolled to. An index into this is a place. */
  #listed = [];
  /** The chosen row, as an index into `#rows`. The filter may hide it. */
  #chosen = -1;
  #total = "";

  /** @param {(row: Row, isQuiet: boolean) => void} onChoose A quiet choice leaves the bytes alone. */
  constructor(onChoose) {
    this.#onChoose = onChoose;
    this.#view.addEventListener("keydown", (event) => this.#press(event));
    this.#filter.addEventListener("input", () => {
      if (!this.#wanted()) this.#openAbove(this.#chosen);
      this.#list();
    });
    this.#filter.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== "ArrowDown") return;
      event.preventDefault();
      this.#view.focus();
      this.#choose(this.#place());
    });
  }

  clear() {
    [this.#rows, this.#paths, this.#open] = [[], new Map(), new Set([0])];
    [this.#chosen, this.#filter.value, this.#total] = [-1, "", "listing…"];
    this.#list();
  }

  /** @param {import("./session.js").Session} session */
  async load(session) {
    const { count: length, truncated } = await session.call("list");
    while (this.#rows.length < length) {
      for (const row of await session.call("rows", this.#rows.length)) {
        this.#rows.push(row);
        if (row.same_as === null) this.#paths.set(row.address, row.path);
      }
    }
    if (length <= SMALL) this.#open = new Set(this.#rows.keys());
    this.#total = `${truncated ? "the first " : ""}${count(length - 1, "link")}`;
    this.#list();
  }

  /** @param {number} address */
  pathOf(address) {
    return this.#paths.get(address);
  }

  /**
   * Says whether the tree has the path.
   * @param {string} path
   */
  choosePath(path, isQuiet = false) {
    const index = this.#rows.findIndex((row) => row.path === path);
    if (index < 0) return false;
    if (!this.#listed.includes(index)) this.#filter.value = "";
    this.#chosen = index;
    this.#openAbove(index);
    this.#list();
    this.#onChoose(this.#rows[index], isQuiet);
    return true;
  }

  #wanted() {
    return this.#filter.value.trim().toLowerCase();
  }

  /** The place of the chosen row, or -1. */
  #place() {
    return this.#listed.indexOf(this.#chosen);
  }

  /** @param {number} index */
  #openAbove(index) {
    for (let depth = this.#rows[index]?.depth; depth > 0; index--) {
      if (this.#rows[index].depth >= depth) continue;
      this.#open.add(index);
      depth--;
    }
  }

  /** Works out which rows the filter, or else the open groups, let through. */
  #list() {
    const wanted = this.#wanted();
    let closedDepth = Infinity;
    this.#listed = [];
    this.#rows.forEach(({ path, depth }, index) => {
      if (wanted ? !path.toLowerCase().includes(wanted) : depth > closedDepth) return;
      closedDepth = this.#open.has(index) ? Infinity : depth;
      this.#listed.push(index);
    });
    const { length } = this.#listed;
    const matches = `${length ? number(length) : "no"} ${length === 1 ? "match" : "matches"}`;
    fill(byId("tree-count"), wanted ? `${matches} in ${this.#total}` : this.#total);
    this.#scroller.setLength(length);
    this.#scroller.reveal(this.#place());
  }

  /**
   * Whether a row is open; `undefined` if it cannot be opened.
   * @param {number} index
   */
  #isOpen(index) {
    const hasLinks = this.#rows[index + 1]?.depth > this.#rows[index]?.depth;
    return hasLinks && !this.#wanted() ? this.#open.has(index) : undefined;
  }

  /** Opens or closes the chosen row. */
  #toggle() {
    if (this.#isOpen(this.#chosen) === undefined) return;
    if (!this.#open.delete(this.#chosen)) this.#open.add(this.#chosen);
    this.#list();
  }

  /** @param {number} wanted A place, which may lie past either end. */
  #choose(wanted) {
    const place = Math.max(Math.min(wanted, this.#listed.length - 1), 0);
    if (this.#listed.length === 0) return;
    this.#chosen = this.#listed[place];
    this.#scroller.reveal(place);
    this.#onChoose(this.#rows[this.#chosen], false);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const [place, chosen, page] = [this.#place(), this.#chosen, this.#scroller.inView];
    const isOpen = this.#isOpen(chosen);
    const isParent = (/** @type {number} */ index) =>
      index < chosen && this.#rows[index].depth < this.#rows[chosen].depth;
    const action = {
      ArrowUp: () => this.#choose(place - 1),
      ArrowDown: () => this.#choose(place + 1),
      PageUp: () => this.#choose(place - page),
      PageDown: () => this.#choose(place + page),
      Home: () => this.#choose(0),
      End: () => this.#choose(Infinity),
      Enter: () => (this.#choose(place), this.#toggle()),
      ArrowRight: () => (isOpen ? this.#choose(place + 1) : this.#toggle()),
      ArrowLeft: () =>
        isOpen ? this.#toggle() : this.#choose(this.#listed.findLastIndex(isParent)),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  /** @param {number} place */
  #item(place) {
    const index = this.#listed[place];
    const [row, isFiltered] = [this.#rows[index], this.#wanted() !== ""];
    // The groups give way before the name does.
    const groups = isFiltered ? row.path.slice(0, row.path.length - row.name.length) : "";
    const item = element(
      "div",
      `row ${row.kind} ${row.error === null ? "" : "error"}`,
      element("span", "groups", groups),
      element("span", "name", index === 0 && !isFiltered ? row.path : row.name),
      element("span", "muted", summary(row)),
    );
    Object.assign(item, {
      id: `row-${index}`,
      role: "treeitem",
      ariaLevel: row.depth + 1,
      ariaSelected: index === this.#chosen,
      ariaExpanded: this.#isOpen(index) ?? null,
    });
    item.style.setProperty("--depth", String(isFiltered ? 0 : row.depth));
    item.addEventListener("click", ({ target }) => {
      // A click on an open group's name is to look at it. Its arrow, or a second click, closes it.
      const toggles = index === this.#chosen || target === item || !this.#isOpen(index);
      this.#choose(place);
      if (toggles) this.#toggle();
    });
    if (index === this.#chosen) this.#view.setAttribute("aria-activedescendant", item.id);
    return item;
  }
}
