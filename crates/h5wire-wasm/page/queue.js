/** The chosen files: checks them one after another, and lists their verdicts. */

import { titleOf, toneOf } from "./banner.js";
import { byId, element, fill } from "./dom.js";
import { Session } from "./session.js";

/**
 * A file that has neither `checked` nor a `failure` is waiting, or being checked.
 * @typedef {object} Item
 * @property {import("./messages.js").Origin} origin
 * @property {string} name
 * @property {import("./messages.js").Checked} [checked]
 * @property {string} [failure]
 */

export class Queue {
  /** @type {Item[]} */
  #items = [];
  /** @type {Map<Item, HTMLElement>} */
  #buttons = new Map();
  /** @type {Item | undefined} The one that the page shows. */
  shown;
  /** @type {Session | undefined} */
  #session;
  #host;

  /**
   * @param {{ options(): import("./h5wire/index.js").CheckOptions, onShow(item: Item): void,
   *   onChange(item: Item): void, onProgress(bytesRead: number): void }} host
   */
  constructor(host) {
    this.#host = host;
  }

  /** @param {import("./messages.js").Origin[]} origins */
  replace(origins) {
    this.#items = origins.map((origin) => ({
      origin,
      // A URL's query can hold a signature, which a saved report should not pass on.
      name: typeof origin === "string" ? origin.replace(/[?#].*/s, "") : origin.name,
    }));
    this.#buttons = new Map(this.#items.map((item) => [item, element("button", "")]));
    for (const [item, button] of this.#buttons) button.onclick = () => this.#show(item);
    fill(byId("files"), ...this.#buttons.values());
    byId("files").hidden = origins.length < 2;
    this.#show(this.#items[0]);
    this.restart();
  }

  /** Checks all the files again. */
  restart() {
    this.#session?.end();
    for (const item of this.#items) this.#settle(item, {});
    this.#checkNext();
  }

  /** @param {Item} item */
  #show(item) {
    this.shown = item;
    for (const [other, button] of this.#buttons) button.ariaPressed = String(other === item);
    this.#host.onShow(item);
    this.#host.onChange(item);
  }

  /** @type {(item: Item, outcome: Pick<Item, "checked" | "failure">) => void} */
  #settle(item, { checked, failure }) {
    Object.assign(item, { checked, failure });
    const button = /** @type {HTMLElement} */ (this.#buttons.get(item));
    button.className = `button ${toneOf(item)}`;
    fill(button, element("span", "badge", titleOf(item)), element("span", "name", item.name));
    if (item === this.shown) this.#host.onChange(item);
  }

  async #checkNext() {
    const isWaiting = (/** @type {Item=} */ item) => item && !item.checked && !item.failure;
    const item = [this.shown, ...this.#items].find(isWaiting);
    if (!item) return;
    const onProgress = (/** @type {number} */ bytes) =>
      item === this.shown && this.#host.onProgress(bytes);
    const session = (this.#session = new Session(item.origin, onProgress));
    const outcome = await session.call("check", item.name, this.#host.options()).then(
      (checked) => ({ checked }),
      (error) => ({ failure: error.message }),
    );
    session.end();
    this.#settle(item, outcome);
    this.#checkNext();
  }
}
