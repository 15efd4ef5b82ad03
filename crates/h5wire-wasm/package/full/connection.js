/** Puts requests about one file to the module. */

import * as bindings from "./bindings.js";
import { Reader } from "./input.js";
import { enter, expectIdle } from "./instance.js";
import { Output } from "./output.js";
import { Remote } from "./remote.js";

/** The file is at fault, or does not have what was asked for. */
export class ReadError extends Error {
  name = "ReadError";

  /** @param {import("./objects.js").Fault} fault */
  constructor({ kind, message, code = null, offset = null }) {
    super(message);
    this.kind = kind;
    /** A finding's code, where the file is the cause. */
    this.code = code;
    /** The first byte at fault, where the file is the cause. */
    this.offset = offset;
  }
}

/**
 * An object: a path from the object at an address, or from the root.
 * @typedef {{ address?: number, path: string }} Place
 */

export class Connection {
  /** @type {any} It is checked when the file is opened. */
  #input;
  #settings;
  /** @type {Reader | Remote | undefined} */
  #reader;
  size = 0;

  /**
   * @param {import("./types.js").Input | import("./types.js").AsyncSource | Blob} input
   * @param {ReturnType<typeof import("./options.js").openArguments>} settings
   */
  constructor(input, settings) {
    this.#input = input instanceof Blob ? slicesOf(input) : input;
    this.#settings = settings;
  }

  async open() {
    expectIdle();
    const input = this.#input;
    // Only a read tells the two kinds of source apart.
    const first =
      typeof input?.read === "function" && input.size > 0 && input.read(0, Math.min(input.size, 8));
    const isAsynchronous = typeof first?.then === "function";
    await first;
    this.#reader = isAsynchronous ? new Remote(bindings, input, this.#settings) : new Reader(input);
    this.size = Number(this.#reader instanceof Reader ? this.#reader.size : input.size);
    // Not the root, which may be damaged while the rest is within reach by address.
    await this.request("superblock", { path: "" });
  }

  /**
   * @param {"superblock" | "object" | "links" | "attributes" | "attribute" | "read" | "header"} what
   * @param {Place} place
   * @param {string} [field]
   * @returns {Promise<any>}
   */
  async request(what, { address, path }, argument = "", field = undefined) {
    const [reader, { memoryLimit, salvage }] = [this.#reader, this.#settings];
    if (!reader) throw new Error("the file is closed");
    const start = address === undefined ? undefined : BigInt(address);
    const job = (/** @type {Reader} */ input) => {
      const output = new Output();
      delete input.failure;
      const call = () =>
        bindings.request(input, output, memoryLimit, !!salvage, what, start, path, argument, field);
      const isAnswered = enter(call, "read a smaller slice");
      // A failure of the source is not the file's, even where a listing went on past it.
      if ("failure" in input) throw input.failure;
      return { isAnswered, output };
    };
    const { isAnswered, output } = reader instanceof Remote ? await reader.run(job) : job(reader);
    if (!isAnswered) throw new ReadError(output.top());
    for (const message of output.losses) salvage?.(message);
    return output.top();
  }

  async close() {
    const [reader, input] = [this.#reader, this.#input];
    this.#reader = this.#input = undefined;
    await (reader instanceof Remote ? reader : input)?.close?.();
  }
}

/** @type {(blob: Blob) => import("./types.js").AsyncSource} */
const slicesOf = (blob) => ({
  size: blob.size,
  read: (offset, length) => blob.slice(offset, offset + length).arrayBuffer(),
});
