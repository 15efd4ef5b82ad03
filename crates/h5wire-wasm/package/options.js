/** Checks options, and puts them in the order that the module takes. */

const U64_MAX = 2n ** 64n - 1n;
const U32_MAX = 2n ** 32n - 1n;
const DEFAULT_MAX_LINKS = 1_000_000;
/** @type {bigint} */
const DEFAULT_MEMORY_LIMIT = 2n ** 30n;

/**
 * A value that the caller gave, for a message.
 * @param {unknown} value
 * @returns {string}
 */
export function describe(value) {
  if (typeof value === "string") return `the string ${JSON.stringify(value.slice(0, 40))}`;
  if (Object(value) !== value) return String(value);
  return `a value of type ${Object(value).constructor?.name ?? "Object"}`;
}

/**
 * Reads options by name, so that those which nothing asked for can be refused.
 * @template T
 * @param {unknown} options
 * @param {(take: <V>(name: string, parse: (name: string, value: unknown) => V) => V | undefined) => T} read
 * @returns {T}
 */
function readAll(options, read) {
  if (typeof options !== "object" || options === null) {
    throw new TypeError(`the options must be an object, not ${describe(options)}`);
  }
  /** @type {string[]} */
  const known = [];
  const result = read((name, parse) => {
    known.push(name);
    const value = Reflect.get(options, name);
    return value === undefined ? undefined : parse(name, value);
  });
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new TypeError(`there is no option "${unknown}"; the options are ${known.join(", ")}`);
  }
  return result;
}

/** @type {(name: string, value: unknown) => boolean} */
function isUntrusted(name, value) {
  const policy = typeof value === "string" && value.trim().toLowerCase();
  if (policy === "integrity" || policy === "untrusted") return policy === "untrusted";
  throw new TypeError(`${name} must be "integrity" or "untrusted", not ${describe(value)}`);
}

/** @type {(name: string, value: unknown) => boolean} */
function flag(name, value) {
  if (typeof value === "boolean") return value;
  throw new TypeError(`${name} must be true or false, not ${describe(value)}`);
}

/** @type {(name: string, value: unknown) => bigint} */
export function limit(name, value) {
  const isNumber = typeof value === "number" || typeof value === "bigint";
  if (isNumber && value >= U64_MAX) return U64_MAX;
  if (isNumber && value >= 0 && Number.isInteger(Number(value))) return BigInt(value);
  const message = `${name} must be a whole number from 0 on, or Infinity, not ${describe(value)}`;
  throw isNumber ? new RangeError(message) : new TypeError(message);
}

/** @type {(name: string, value: unknown) => Uint16Array} */
function filterIds(name, value) {
  const isId = (/** @type {number} */ id) => Number.isInteger(id) && id >= 0 && id < 2 ** 16;
  if (Array.isArray(value) && value.every(isId)) return Uint16Array.from(value);
  throw new TypeError(`${name} must be an array of filter numbers, such as [32000] for LZF`);
}

/** @type {(name: string, value: unknown) => (message: string) => void} */
function callback(name, value) {
  if (typeof value === "function") return Object(value);
  throw new TypeError(`${name} must be a function, not ${describe(value)}`);
}

/**
 * @param {unknown} options
 * @returns {Parameters<typeof import("./bindings.js").check> extends [unknown, ...infer Rest] ? Rest : never}
 */
export function checkArguments(options) {
  return readAll(options, (take) => [
    take("policy", isUntrusted) ?? false,
    take("deep", flag) ?? false,
    take("byteMap", flag) ?? false,
    take("allowExternal", flag),
    take("allowPlugins", flag),
    take("maxLoadBytes", limit),
    take("maxExpansionRatio", limit),
    take("expansionFloor", limit),
    take("maxObjects", limit),
    take("maxDataChunkBytes", limit),
    take("maxWork", limit),
    take("allowFilters", filterIds) ?? new Uint16Array(),
  ]);
}

/** @param {unknown} options */
export function openArguments(options) {
  return readAll(options, (take) => ({
    memoryLimit: take("memoryLimit", limit) ?? DEFAULT_MEMORY_LIMIT,
    salvage: take("salvage", callback),
    maxCacheBytes: take("maxCacheBytes", limit),
    maxRequests: take("maxRequests", limit),
  }));
}

/**
 * @param {unknown} options
 * @returns {string | undefined} The member to read.
 */
export function readArguments(options) {
  return readAll(options, (take) => take("field", text));
}

/** @type {(name: string, value: unknown) => string} */
export function text(name, value) {
  if (typeof value === "string") return value;
  throw new TypeError(`${name} must be a string, not ${describe(value)}`);
}

/**
 * @param {unknown} options
 * @returns {number} The most links.
 */
export function listArguments(options) {
  const most = readAll(options, (take) => take("maxLinks", limit)) ?? DEFAULT_MAX_LINKS;
  return Number(most < U32_MAX ? most : U32_MAX);
}
