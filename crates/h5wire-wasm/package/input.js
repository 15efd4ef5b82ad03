/** Gives the module the bytes of any input. */

import { describe } from "./options.js";
import { Pages, asBytes } from "./pages.js";

const KEPT_BYTES = 64 << 20;

// Each read of a blob is a round trip to another process, however short the read is.
const KEPT_BLOB_BYTES = 256 << 20;
const BLOB_READ_AHEAD = 1 << 20;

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
  /** @type {import("./types.js").Source} */
  const source = {
    size: blob.size,
    read: (offset, length) => reader.readAsArrayBuffer(blob.slice(offset, offset + length)),
  };
  // A blob cannot change, so these pages serve one call after another.
  const pages = new Pages(source, KEPT_BLOB_BYTES, BLOB_READ_AHEAD);
  return {
    size: blob.size,
    read(offset, length) {
      const bytes = new Uint8Array(length);
      pages.copy(offset, bytes);
      return bytes;
    },
  };
}

/**
 * @param {unknown} input
 * @returns {import("./types.js").Source}
 */
function asSource(input) {
  if (typeof Object(input).read === "function") return Object(input);
  let message = `expected a Uint8Array or { size, read }, not ${describe(input)}`;
  if (typeof input === "string" || input instanceof URL)
    message += "; for a path, use fileSource(path)";
  if (input instanceof Blob)
    message += "; use blobSource(blob) in a worker, or await blob.arrayBuffer()";
  throw new TypeError(message);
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
      : new Pages(asSource(input), KEPT_BYTES, 0);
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
