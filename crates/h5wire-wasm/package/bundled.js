/** The entry that bundlers pick. Not all of them copy a `.wasm` file, so it brings its own. */

import { init as load } from "./h5wire.js";

export * from "./h5wire.js";

/** @type {Promise<ArrayBuffer> | undefined} */
let unpacked;

/** @type {typeof load} */
export async function init(wasm) {
  return load(wasm ?? (await (unpacked ??= unpack())));
}

async function unpack() {
  const { default: embedded } = await import("./embedded.js");
  const packed = new Blob([Uint8Array.from(atob(embedded), (char) => char.charCodeAt(0))]);
  return new Response(packed.stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}
