/** Runs the module's synchronous jobs on an asynchronous source. The module plans the ranges. */

import { describe, limit } from "./options.js";
import { asBytes } from "./pages.js";

const DEFAULT_MAX_REQUESTS = 16;

/** @typedef {import("./bindings.js").Fetched} Fetched */

/** A file behind an asynchronous source, with what was fetched of it. */
export class Remote {
  /** How many are not closed. Their bytes are in the module's memory, which must stay. */
  static open = 0;

  #source;
  #size;
  #maxRequests;
  #create;
  /** @type {Fetched | undefined} */
  #fetched;
  /** @type {Promise<unknown>} The end of the last job. */
  #queue = Promise.resolve();
  #isOpen = true;

  /**
   * @param {{ Fetched: typeof import("./bindings.js").Fetched }} bindings
   * @param {import("./types.js").AsyncSource} source
   * @param {import("./types.js").FetchOptions} [options]
   */
  constructor(bindings, source, { maxCacheBytes, maxRequests = DEFAULT_MAX_REQUESTS } = {}) {
    if (typeof Object(source).read !== "function") {
      const isUrl = typeof source === "string" || source instanceof URL;
      const hint = isUrl || source instanceof Promise ? "; use await urlSource(url)" : "";
      throw new TypeError(`expected { size, read }, not ${describe(source)}${hint}`);
    }
    const { size } = source;
    if (!Number.isSafeInteger(size) || size < 0) {
      throw new TypeError(`a source's size must be a number of bytes, not ${describe(size)}`);
    }
    const memory = maxCacheBytes === undefined ? undefined : limit("maxCacheBytes", maxCacheBytes);
    this.#maxRequests = Number(limit("maxRequests", maxRequests));
    if (this.#maxRequests === 0) throw new RangeError("maxRequests must be at least 1");
    this.#source = source;
    this.#size = BigInt(size);
    this.#create = () => new bindings.Fetched(this.#size, memory);
    Remote.open++;
  }

  /**
   * Runs `job` until it misses nothing, once the earlier jobs have ended. What the other passes
   * return or throw is dropped, and `job` must keep nothing that they made.
   * @template T
   * @param {(input: import("./input.js").Reader) => T} job Hands `input` to the module.
   * @returns {Promise<T>}
   */
  run(job) {
    if (!this.#isOpen) return Promise.reject(new Error("the file is closed"));
    const outcome = this.#queue.then(() => this.#settle(job));
    this.#queue = outcome.catch(() => {});
    return outcome;
  }

  /** Frees the bytes and closes the source, once the jobs have ended. */
  async close() {
    if (!this.#isOpen) return;
    this.#isOpen = false;
    await this.#queue;
    Remote.open--;
    this.#alive()?.free();
    await this.#source.close?.();
  }

  /** A lack of memory, in any job, replaces the module's instance and all that it held. */
  #alive() {
    try {
      this.#fetched?.share().free();
      return this.#fetched;
    } catch {
      return undefined;
    }
  }

  /**
   * @template T
   * @param {(input: import("./input.js").Reader) => T} job
   * @returns {Promise<T>}
   */
  async #settle(job) {
    const fetched = (this.#fetched = this.#alive() ?? this.#create());
    const input = Object({
      size: this.#size,
      get fetched() {
        return fetched.share();
      },
    });
    fetched.start();
    for (;;) {
      let value, failure;
      try {
        value = job(input);
      } catch (error) {
        if (!this.#alive()) throw error;
        failure = { error };
      }
      const bounds = fetched.end_pass();
      if (!bounds)
        throw new RangeError("this needs more of the file at once than maxCacheBytes allows");
      if (bounds.length > 0) await this.#fetch(fetched, bounds);
      else if (failure) throw failure.error;
      else return /** @type {T} */ (value);
    }
  }

  /**
   * After a failure it starts no request, and waits for those in flight.
   * @param {Fetched} fetched
   * @param {BigUint64Array} bounds
   */
  async #fetch(fetched, bounds) {
    let next = 0;
    /** @type {unknown[]} */
    const failures = [];
    const work = async () => {
      while (next < bounds.length && failures.length === 0) {
        const [start, end] = bounds.subarray(next, (next += 2));
        const [offset, length] = [Number(start), Number(end - start)];
        const result = await this.#source.read(offset, length);
        const [bytes, call] = [asBytes(result), `read(${offset}, ${length})`];
        if (!bytes) throw new TypeError(`${call} must give bytes, not ${describe(result)}`);
        if (bytes.length !== length) throw new RangeError(`${call} gave ${bytes.length} bytes`);
        if (!this.#alive()) throw new Error("h5wire ran out of memory in another call");
        fetched.supply(start, bytes);
      }
    };
    const length = Math.min(this.#maxRequests, bounds.length / 2);
    await Promise.all(Array.from({ length }, () => work().catch((error) => failures.push(error))));
    if (failures.length > 0) throw failures[0];
  }
}
