/** A cache in front of a source. */

import { describe } from "./options.js";

/** Small, since metadata can lie in thin slices between gigabytes of data. */
const PAGE = 4096;
const LONGEST_READ = 16 << 20;

/**
 * A view of `value`, if it is bytes. Unlike `instanceof`, this knows those of another realm.
 * @param {unknown} value
 * @returns {Uint8Array | undefined}
 */
export function asBytes(value) {
  if (ArrayBuffer.isView(value))
    return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  const isBuffer = Object.prototype.toString.call(value).endsWith("ArrayBuffer]");
  return isBuffer ? new Uint8Array(/** @type {ArrayBuffer} */ (value)) : undefined;
}

export class Pages {
  #source;
  #capacity;
  #readAhead;
  /** @type {Map<number, Uint8Array>} By their offset divided by `PAGE`. */
  #pages = new Map();
  /** @type {number[]} Their keys, as a ring in the order that they were read. */
  #ring = [];
  #kept = 0;
  /** The range that was read last. */
  #last = { end: -1, length: 0 };

  /**
   * @param {import("./types.js").Source} source
   * @param {number} keptBytes
   * @param {number} readAhead Reads that follow each other double, up to this length.
   */
  constructor(source, keptBytes, readAhead) {
    this.#source = source;
    this.#capacity = keptBytes / PAGE;
    this.#readAhead = Math.max(readAhead, PAGE);
    this.size = source.size;
    if (!Number.isSafeInteger(this.size) || this.size < 0) {
      throw new TypeError(`a source's size must be a number of bytes, not ${describe(this.size)}`);
    }
  }

  /**
   * @param {number} offset
   * @param {Uint8Array} into
   */
  copy(offset, into) {
    if (offset + into.length > this.size) throw new RangeError("a read past the end of the file");
    for (let done = 0; done < into.length;) {
      const [at, left] = [offset + done, into.length - done];
      const skip = at % PAGE;
      // Long runs are data, which is read once and would push the metadata out.
      const part =
        skip === 0 && left > this.#readAhead
          ? this.#read(at, Math.min(left - (left % PAGE), LONGEST_READ))
          : this.#page(at - skip).subarray(skip, skip + left);
      into.set(part, done);
      done += part.length;
    }
  }

  /**
   * @param {number} start
   * @returns {Uint8Array}
   */
  #page(start) {
    const page = this.#pages.get(start / PAGE);
    if (page) return page;
    const wanted = start === this.#last.end ? this.#last.length * 2 : PAGE;
    const length = Math.min(wanted, this.#readAhead, this.size - start);
    const bytes = this.#read(start, length);
    this.#last = { end: start + length, length };
    for (let at = 0; at < length; at += PAGE) {
      this.#keep((start + at) / PAGE, bytes.subarray(at, at + PAGE));
    }
    return bytes.subarray(0, PAGE);
  }

  /**
   * @param {number} key
   * @param {Uint8Array} bytes
   */
  #keep(key, bytes) {
    if (this.#pages.has(key)) return;
    const slot = this.#kept++ % this.#capacity;
    const page = this.#pages.get(this.#ring[slot]) ?? new Uint8Array(PAGE);
    page.set(bytes);
    this.#pages.delete(this.#ring[slot]);
    this.#pages.set(key, page);
    this.#ring[slot] = key;
  }

  /**
   * @param {number} offset
   * @param {number} length
   */
  #read(offset, length) {
    const result = this.#source.read(offset, length);
    const bytes = asBytes(result);
    if (bytes?.length === length) return bytes;
    const call = `read(${offset}, ${length})`;
    if (bytes) throw new RangeError(`${call} returned ${bytes.length} bytes`);
    throw new TypeError(`${call} must return bytes synchronously, not ${describe(result)}`);
  }
}
