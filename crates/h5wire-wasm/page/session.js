/** A worker that serves one file. */

/** @typedef {import("./messages.js").Calls} Calls */

export class Session {
  #worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  /** @type {Map<number, { resolve(result: any): void, reject(error: Error): void }>} */
  #waiting = new Map();
  #nextId = 0;

  /**
   * @param {import("./messages.js").Origin} origin
   * @param {(bytesRead: number) => void} [onProgress]
   */
  constructor(origin, onProgress) {
    this.#worker.onmessage = (/** @type {MessageEvent<import("./messages.js").Reply>} */ event) => {
      const { data } = event;
      if ("bytesRead" in data) return onProgress?.(data.bytesRead);
      if ("error" in data) this.#waiting.get(data.id)?.reject(new Error(data.error));
      else this.#waiting.get(data.id)?.resolve(data.result);
      this.#waiting.delete(data.id);
    };
    this.#worker.onerror = () => {
      const error = new Error("The page could not load all of itself. Reload it.");
      for (const { reject } of this.#waiting.values()) reject(error);
    };
    /** @type {Promise<number>} The size of the file. */
    this.size = this.#send("load", [origin]);
  }

  /**
   * Once the session has ended, a call never settles, so nothing of an old file is shown.
   * @template {keyof Calls} Name
   * @param {Name} name
   * @param {Parameters<Calls[Name]>} args
   * @returns {Promise<ReturnType<Calls[Name]>>}
   */
  async call(name, ...args) {
    await this.size;
    return this.#send(name, args);
  }

  end() {
    this.#worker.terminate();
    this.#waiting.clear();
  }

  /** @type {(name: string, args: unknown[]) => Promise<any>} */
  #send(name, args) {
    const id = this.#nextId++;
    this.#worker.postMessage({ id, name, args });
    return new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject }));
  }
}

/** Answers can come out of order, and a panel shows only that to its last question. */
export class Latest {
  #count = 0;

  /**
   * @template T
   * @param {Promise<T>} answer
   * @param {(result: T) => void} show
   * @param {(message: string) => void} fail
   */
  take(answer, show, fail) {
    const own = ++this.#count;
    answer.then(
      (result) => own === this.#count && show(result),
      (error) => own === this.#count && fail(error.message),
    );
  }

  cancel() {
    this.#count++;
  }
}
