/** The one instance of the WebAssembly module. */

import * as bindings from "./bindings.js";
import { Remote } from "./remote.js";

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

export function expectIdle() {
  if (state === "absent") throw new Error("h5wire is not loaded: await init() first");
  if (state === "busy") throw new Error("h5wire cannot be called from a source's read()");
}

/**
 * Calls into the module, and leaves it fit for the next call.
 * @template T
 * @param {() => T} call
 * @param {string} advice What to do about a lack of memory.
 * @returns {T}
 */
export function enter(call, advice = "set a lower maxObjects or maxLinks") {
  expectIdle();
  state = "busy";
  try {
    const result = call();
    // Once the module is loaded, this only returns its exports.
    const { memory } = bindings.initSync({ module: new Uint8Array() });
    if (memory.buffer.byteLength > KEPT_MEMORY && Remote.open === 0) bindings.__wbg_reset_state();
    return result;
  } catch (cause) {
    bindings.__wbg_reset_state();
    throw new Error(`h5wire ran out of memory: ${advice}`, { cause });
  } finally {
    state = "idle";
  }
}
