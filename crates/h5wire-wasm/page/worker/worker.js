/** Checks, lists and reads one file, away from the page's thread. */

import * as h5wire from "./h5wire/index.js";
import { summarize } from "./summary.js";

/** Each read of a blob is slow, so a file up to this size is read in one. */
const WHOLE_FILE = 256 << 20;
const MEMORY_LIMIT = 512 << 20;
const ROWS_PER_MESSAGE = 5000;
const PROGRESS_INTERVAL_MS = 200;
/** The most attributes and messages, and values of each attribute, that the page shows. */
const SHOWN_ITEMS = 500;
const SHOWN_VALUES = 100;
/** The most elements in a preview. */
const MAX_NUMBERS = 4_000_000;
const MAX_OTHER_VALUES = 100_000;

/** @type {(message: import("./messages.js").Reply) => void} */
const reply = (message) => postMessage(message);

/** @type {import("./messages.js").Origin} */
let origin;
/** @type {Uint8Array | h5wire.Source | h5wire.AsyncSource} */
let input;
/** @type {h5wire.Entry[]} */
let entries = [];
/** @type {Promise<h5wire.File> | undefined} */
let opened;

const isRemote = () => typeof origin === "string";
/** @type {string[]} What the last read had to fill in. */
const losses = [];
/** @type {h5wire.OpenOptions} */
const settings = { memoryLimit: MEMORY_LIMIT, salvage: (loss) => losses.push(loss) };
const file = () => (opened ??= h5wire.open(input, settings));

/** @type {{ [Name in keyof Calls]: (...args: Parameters<Calls[Name]>) => Promise<ReturnType<Calls[Name]>> }} */
const calls = {
  async load(chosen) {
    origin = chosen;
    await h5wire.init();
    if (typeof chosen === "string") input = withProgress(await h5wire.urlSource(chosen));
    else if (chosen.size > WHOLE_FILE) input = withProgress(h5wire.blobSource(chosen));
    else input = new Uint8Array(await chosen.arrayBuffer());
    // A browser may give no bytes, and no error, for a file that is gone.
    if (input instanceof Uint8Array && input.length !== Object(chosen).size) {
      throw new DOMException("", "NotReadableError");
    }
    return input instanceof Uint8Array ? input.length : input.size;
  },

  async check(name, options) {
    const [start, settings] = [performance.now(), { ...options, byteMap: true }];
    const json = isRemote()
      ? await h5wire.checkJsonAsync(Object(input), settings)
      : h5wire.checkJson(Object(input), settings);
    return { ...summarize(name, json), seconds: (performance.now() - start) / 1000 };
  },

  async list() {
    const listing = isRemote() ? await h5wire.listAsync(Object(input)) : h5wire.list(Object(input));
    entries = listing.entries;
    return { count: entries.length, truncated: listing.truncated };
  },

  async rows(first) {
    return entries.slice(first, first + ROWS_PER_MESSAGE);
  },

  async bytes(offset, length) {
    if (input instanceof Uint8Array) return input.slice(offset, offset + length);
    return new Uint8Array(await input.read(offset, length));
  },

  async dataset(address) {
    return (await file()).dataset(address);
  },

  async attributes(address) {
    const all = await (await (await file()).get(address)).attributes();
    const [loss] = losses.splice(0);
    const first = all.slice(0, SHOWN_ITEMS).map(({ value, ...attribute }) => ({
      ...attribute,
      value: value && attribute.shape?.length ? Object(value).slice(0, SHOWN_VALUES) : value,
    }));
    return { count: all.length, first, loss };
  },

  async header(address) {
    const header = await (await file()).header(address);
    let count = 0;
    header.chunks = header.chunks.filter(({ messages }) => {
      const room = SHOWN_ITEMS - count;
      count += messages.length;
      messages.splice(Math.max(room, 0));
      return room > 0;
    });
    return { count, header };
  },

  async read(address, slices, field) {
    const values = await (await (await file()).dataset(address)).read(slices, { field });
    const most = Array.isArray(values.data) ? MAX_OTHER_VALUES : MAX_NUMBERS;
    const lost = losses.splice(0).length;
    if (values.data.length <= most) return { ...values, lost };
    throw new Error(`A preview takes up to ${most.toLocaleString("en")} values. Narrow the slice.`);
  },
};

/** @typedef {import("./messages.js").Calls} Calls */

addEventListener("message", async ({ data: { id, name, args } }) => {
  try {
    reply({ id, result: await Reflect.get(calls, name)(...args) });
  } catch (error) {
    reply({ id, error: explain(Object(error)) });
  }
});

/** @param {Error} error */
function explain({ name, message, cause }) {
  if (["NotReadableError", "NotFoundError", "AbortError"].includes(name) && !isRemote()) {
    return "The file has changed, moved or been deleted since it was chosen, or it is a folder. Choose the file again.";
  }
  if (isRemote() && cause instanceof TypeError) {
    return "The server could not be reached, or does not let other sites read its files (CORS). Check the address, or download the file and drop it here.";
  }
  // The page shows the object's path already, and its address would say nothing.
  return message.replace(/^@\d+: /, "");
}

/**
 * @template {h5wire.Source | h5wire.AsyncSource} S
 * @param {S} source
 * @returns {S}
 */
function withProgress(source) {
  let [bytesRead, lastTime] = [0, 0];
  /** @type {(offset: number, length: number) => unknown} */
  const read = (offset, length) => {
    bytesRead += length;
    if (performance.now() - lastTime > PROGRESS_INTERVAL_MS) {
      lastTime = performance.now();
      reply({ bytesRead });
    }
    return source.read(offset, length);
  };
  return /** @type {S} */ ({ size: source.size, read });
}
