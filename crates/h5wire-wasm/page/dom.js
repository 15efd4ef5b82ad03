/** The only way that text gets into the page, and how numbers are written. */

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} [type]
 * @returns {T}
 */
export function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof (type ?? HTMLElement))) throw new Error(`the page has no #${id}`);
  return /** @type {T} */ (found);
}

/**
 * Replaces what `parent` holds. Strings stay text, and characters that would hide or reorder their
 * neighbours are spelled out.
 * @param {Element} parent
 * @param {(Node | string)[]} children
 */
export function fill(parent, ...children) {
  const spell = (/** @type {string} */ char) => `\\u{${char.charCodeAt(0).toString(16)}}`;
  parent.replaceChildren(
    ...children.map((child) =>
      typeof child === "string" ? child.replace(/[\p{Cc}\p{Bidi_Control}]/gu, spell) : child,
    ),
  );
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  fill(made, ...children);
  return made;
}

/**
 * A count or an offset. One past 2^53 was rounded, so its last digits are not shown.
 * @type {(value: number) => string}
 */
export const number = (value) =>
  Number.isSafeInteger(value) ? value.toLocaleString("en") : value.toPrecision(4);

/** @type {(value: number, noun: string) => string} */
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

const UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];

/** @type {(bytes: number) => string} */
export function size(bytes) {
  const power = Math.floor(Math.log2(Math.max(bytes, 1)) / 10);
  return `${Number((bytes / 1024 ** power).toFixed(power ? 1 : 0))} ${UNITS[power]}`;
}

/**
 * A message of the module as a sentence.
 * @type {(text: string) => string}
 */
export const sentence = (text) =>
  text.replace(/^[a-z]/, (first) => first.toUpperCase()).replace(/\.?$/, ".");

/** @type {(tag: "th" | "td", cells: (Node | string)[]) => HTMLElement} */
export const tableRow = (tag, cells) =>
  element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
