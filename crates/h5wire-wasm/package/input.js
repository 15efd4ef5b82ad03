/** Gives the module the bytes of any input. */

import { describe } from "./options.js";

const PAGE = 16 << 10;
const KEPT_PAGES = 4096;
const LONGEST_READ = 16 << 20;

/**
 * A source that reads a `Blob` or a `File`. Browsers allow that only in a worker.
 * @param {Blob} blob
 * @returns {import("./types.js").Source}
 */
export function blobSource(blob) {
  if (!(blob instanceof Blob)) throw new TypeError(`expected a Blob, not ${describe(blob)}`);
  if (typeof FileReaderSync === "undefined") {
    throw new Error(
      "blobSource works only in a web worker: elsewhere, pass await blob.arrayBuffer()",
    );
  }
  const reader = new FileReaderSync();
  return {
    size: blob.size,
    read: (offset, length) => reader.readAsArrayBuffer(blob.slice(offset, offset + length)),
  };
}

/**
 * A view of `value`, if it is bytes. Unlike `instanceof`, this knows those of another realm.
 * @param {unknown} value
 * @returns {Uint8Array | undefined}
 */
function asBytes(value) {
  if (ArrayBuffer.isView(value))
    return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  const isBuffer = Object.prototype.toString.call(value).endsWith("ArrayBuffer]");
  return isBuffer ? new Uint8Array(/** @type {ArrayBuffer} */ (value)) : undefined;
}

/** What the module calls `Input`. */
export class Reader {
  /** @type {unknown} What made `fill` fail. */
  failure;
  /** @type {{ size: number, copy(offset: number, into: Uint8Array): void }} */
  #file;

  /** @param {import("./types.js").Input} input */
  constructor(input) {
    const bytes = asBytes(input);
    this.#file = bytes
      ? { size: bytes.length, copy: (at, into) => into.set(bytes.subarray(at, at + into.length)) }
      : new Pages(/** @type {import("./types.js").Source} */ (input));
    this.size = BigInt(this.#file.size);
  }

  /**
   * An exception must not pass through the module, which cannot unwind.
   * @param {bigint} offset
   * @param {Uint8Array} into
   * @returns {boolean}
   */
  fill(offset, into) {
    try {
      this.#file.copy(Number(offset), into);
      return true;
    } catch (error) {
      this.failure = error;
      return false;
    }
  }
}

/** A source behind a cache of its latest pages. */
class Pages {
  #source;
  /** @type {Map<number, Uint8Array>} */
  #pages = new Map();
  /** @type {number[]} The offsets of the pages, as a ring in the order that they were read. */
  #ring = [];
  #reads = 0;

  /** @param {import("./types.js").Source} source */
  constructor(source) {
    if (typeof source?.read !== "function") {
      const hint =
        typeof source === "string" || source instanceof URL
          ? "; for a path, use fileSource(path)"
          : source instanceof Blob
            ? "; use blobSource(blob) in a worker, or await blob.arrayBuffer()"
            : "";
      throw new TypeError(
        `expected a Uint8Array or { size, read }, not ${describe(source)}${hint}`,
      );
    }
    this.#source = source;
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
    for (let done = 0; done < into.length;) {
      const [at, left] = [offset + done, into.length - done];
      const skip = at % PAGE;
      // Long runs are data, which is read once and would push the metadata out.
      const part =
        skip === 0 && left > PAGE
          ? this.#read(at, Math.min(left - (left % PAGE), LONGEST_READ))
          : this.#page(at - skip).subarray(skip, skip + left);
      into.set(part, done);
      done += part.length;
    }
  }

  /** @param {number} start */
  #page(start) {
    let page = this.#pages.get(start);
    if (!page) {
      const slot = this.#reads++ % KEPT_PAGES;
      page = this.#pages.get(this.#ring[slot]) ?? new Uint8Array(PAGE);
      this.#pages.delete(this.#ring[slot]);
      page.set(this.#read(start, Math.min(PAGE, this.size - start)));
      this.#ring[slot] = start;
      this.#pages.set(start, page);
    }
    return page;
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
