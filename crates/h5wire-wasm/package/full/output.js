/** The stack on which the module builds an answer. */

/** @type {Record<string, new (buffer: ArrayBuffer) => import("./objects.js").TypedArray>} */
const ARRAYS = {
  i1: Int8Array,
  i2: Int16Array,
  i4: Int32Array,
  i8: BigInt64Array,
  u1: Uint8Array,
  u2: Uint16Array,
  u4: Uint32Array,
  u8: BigUint64Array,
  f4: Float32Array,
  f8: Float64Array,
};

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export class Output {
  /** @type {any[]} */
  #stack = [];

  /** @type {string[]} */
  losses = [];

  /** @param {string} message */
  lose(message) {
    this.losses.push(message);
  }

  top() {
    return this.#stack.at(-1);
  }

  depth() {
    return this.#stack.length;
  }

  /** @param {number} depth */
  discard(depth) {
    this.#stack.length = depth;
  }

  /** @param {unknown} value */
  push(value) {
    this.#stack.push(value ?? null);
  }

  /** @param {Uint8Array} bytes */
  text(bytes) {
    this.push(decoder.decode(bytes));
  }

  /**
   * @param {number} letter
   * @param {number} size
   * @param {Uint8Array} bytes They belong to the module.
   */
  numbers(letter, size, bytes) {
    this.push(new ARRAYS[String.fromCharCode(letter) + size](bytes.slice().buffer));
  }

  /** @param {number} depth */
  endList(depth) {
    this.push(this.#stack.splice(depth));
  }

  /** @param {number} depth */
  endRecord(depth) {
    const [items, entries] = [this.#stack.splice(depth), /** @type {[string, unknown][]} */ ([])];
    for (let at = 0; at < items.length; at += 2) entries.push([items[at], items[at + 1]]);
    // Unlike an assignment, this makes a member named `__proto__` a property like any other.
    this.push(Object.fromEntries(entries));
  }
}
