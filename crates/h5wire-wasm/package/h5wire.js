import * as bindings from "./bindings.js";
import { Reader } from "./input.js";
import { arrange } from "./listing.js";
import { checkArguments, listArguments } from "./options.js";

export { blobSource } from "./input.js";
export * from "./types.js";

/** Memory never shrinks, so an instance that grew past this is replaced. */
const KEPT_MEMORY = 16 << 20;

/** @type {"absent" | "idle" | "busy"} */
let state = "absent";

/**
 * Loads the WebAssembly module. Await it once in a browser; in Node it is loaded already.
 * @param {string | URL | Response | BufferSource | WebAssembly.Module} [wasm]
 *   The module or its address, if it is not beside this file.
 * @returns {Promise<void>}
 */
export async function init(wasm) {
  if (state !== "absent") return;
  if (wasm instanceof WebAssembly.Module) bindings.initSync({ module: wasm });
  else
    await bindings.default({
      module_or_path: wasm ?? new URL("bindings_bg.wasm", import.meta.url),
    });
  state = "idle";
}

/**
 * Checks a file. Whatever is wrong with it is in the report: only wrong arguments, a failure of
 * the source and a lack of memory throw.
 * @param {import("./types.js").Input} input
 * @param {import("./types.js").CheckOptions} [options]
 * @returns {import("./types.js").Report}
 */
export function check(input, options) {
  return JSON.parse(checkJson(input, options));
}

/**
 * As `check`, but the report is JSON text, in which numbers past 2^53 are exact.
 * @param {import("./types.js").Input} input
 * @param {import("./types.js").CheckOptions} [options]
 * @returns {string}
 */
export function checkJson(input, options = {}) {
  const settings = checkArguments(options);
  return run(input, (reader) => bindings.check(reader, ...settings));
}

/**
 * Lists a file's objects and links, as far as they can be read. It opens no other file.
 * @param {import("./types.js").Input} input
 * @param {import("./types.js").ListOptions} [options]
 * @returns {import("./types.js").Listing}
 */
export function list(input, options = {}) {
  const maxLinks = listArguments(options);
  const { entries, truncated } = JSON.parse(
    run(input, (reader) => bindings.list(reader, maxLinks)),
  );
  return { entries: arrange(entries), truncated };
}

/**
 * @param {import("./types.js").Input} input
 * @param {(reader: Reader) => string | undefined} job
 * @returns {string}
 */
function run(input, job) {
  if (state === "absent") throw new Error("h5wire is not loaded: await init() first");
  if (state === "busy") throw new Error("h5wire cannot be called from a source's read()");
  try {
    const reader = new Reader(input);
    const json = enter(() => job(reader));
    if (json === undefined) throw reader.failure;
    return json;
  } finally {
    /** @type {Partial<import("./types.js").Source>} */ (input)?.close?.();
  }
}

/**
 * Calls into the module, and leaves it fit for the next call.
 * @param {() => string | undefined} call
 */
function enter(call) {
  state = "busy";
  try {
    const json = call();
    // Once the module is loaded, this only returns its exports.
    const { memory } = bindings.initSync({ module: new Uint8Array() });
    if (memory.buffer.byteLength > KEPT_MEMORY) bindings.__wbg_reset_state();
    return json;
  } catch (cause) {
    bindings.__wbg_reset_state();
    throw new Error("h5wire ran out of memory: set a lower maxObjects or maxLinks", { cause });
  } finally {
    state = "idle";
  }
}
