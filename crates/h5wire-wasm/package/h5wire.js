import * as bindings from "./bindings.js";
import { Reader } from "./input.js";
import { enter, expectIdle } from "./instance.js";
import { arrange } from "./listing.js";
import { checkArguments, listArguments } from "./options.js";

export { checkAsync, checkJsonAsync, listAsync } from "./async.js";
export { blobSource } from "./input.js";
export { init } from "./instance.js";
export * from "./types.js";
export { urlSource } from "./url.js";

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
  expectIdle();
  try {
    const reader = new Reader(input);
    const json = enter(() => job(reader));
    if (json === undefined) throw reader.failure;
    return json;
  } finally {
    /** @type {Partial<import("./types.js").Source>} */ (input)?.close?.();
  }
}
