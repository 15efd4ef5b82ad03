/** `check` and `list` on an asynchronous source. */

import * as bindings from "./bindings.js";
import { enter, expectIdle } from "./instance.js";
import { arrange } from "./listing.js";
import { checkArguments, listArguments } from "./options.js";
import { Remote } from "./remote.js";

/** @typedef {import("./types.js").AsyncSource} AsyncSource */
/** @typedef {import("./types.js").FetchOptions} FetchOptions */

/**
 * Gives the report of `check`, and fetches only the ranges that it needs.
 * @param {AsyncSource} source
 * @param {import("./types.js").CheckOptions & FetchOptions} [options]
 * @returns {Promise<import("./types.js").Report>}
 */
export async function checkAsync(source, options) {
  return JSON.parse(await checkJsonAsync(source, options));
}

/**
 * As `checkAsync`, but the report is JSON text, in which numbers past 2^53 are exact.
 * @param {AsyncSource} source
 * @param {import("./types.js").CheckOptions & FetchOptions} [options]
 * @returns {Promise<string>}
 */
export async function checkJsonAsync(source, options = {}) {
  const settings = checkArguments(withoutFetchOptions(options));
  return run(source, options, (input) => bindings.check(input, ...settings));
}

/**
 * Gives the listing of `list`, and fetches only the ranges that it needs.
 * @param {AsyncSource} source
 * @param {import("./types.js").ListOptions & FetchOptions} [options]
 * @returns {Promise<import("./types.js").Listing>}
 */
export async function listAsync(source, options = {}) {
  const maxLinks = listArguments(withoutFetchOptions(options));
  const json = await run(source, options, (input) => bindings.list(input, maxLinks));
  const { entries, truncated } = JSON.parse(json);
  return { entries: arrange(entries), truncated };
}

/** @type {(options: unknown) => unknown} */
function withoutFetchOptions(options) {
  if (typeof options !== "object" || options === null) return options;
  const isOther = (/** @type {string[]} */ [name]) =>
    !["maxCacheBytes", "maxRequests"].includes(name);
  return Object.fromEntries(Object.entries(options).filter(isOther));
}

/**
 * @param {AsyncSource} source
 * @param {FetchOptions} options
 * @param {(input: import("./input.js").Reader) => string | undefined} job
 * @returns {Promise<string>}
 */
async function run(source, options, job) {
  expectIdle();
  const remote = new Remote(bindings, source, options);
  try {
    // A pass that has missed nothing has had no failed read.
    return /** @type {string} */ (await remote.run((input) => enter(() => job(input))));
  } finally {
    await remote.close();
    // Only now can an instance that has grown be replaced.
    enter(() => {});
  }
}
