/** Groups, attributes and slices. */

import { Connection, ReadError } from "./connection.js";
import { describe, openArguments, readArguments, text } from "./options.js";

export { ReadError } from "./connection.js";
export * from "./objects.js";

/**
 * Opens a file. Only what a later call needs is read.
 * @param {import("./types.js").Input | import("./types.js").AsyncSource | Blob} input
 * @param {import("./objects.js").OpenOptions} [options]
 * @returns {Promise<File>}
 */
export async function open(input, options = {}) {
  const connection = new Connection(input, openArguments(options));
  try {
    await connection.open();
  } catch (error) {
    await connection.close();
    throw error;
  }
  return new File(connection);
}

/** An open file. */
export class File {
  #connection;

  /** @param {Connection} connection */
  constructor(connection) {
    this.#connection = connection;
    /** The number of bytes. */
    this.size = connection.size;
  }

  /**
   * The object at a path or an address. Soft links are followed.
   * @param {string | number} path
   */
  async get(path) {
    return find(this.#connection, { path: "" }, path);
  }

  /** @param {string | number} path */
  async group(path = "/") {
    return expect(Group, "group", await this.get(path));
  }

  /** @param {string | number} path */
  async dataset(path) {
    return expect(Dataset, "dataset", await this.get(path));
  }

  /**
   * The decoded messages of the header at an address. A damaged one shows what it can.
   * @param {number} address
   * @returns {Promise<import("./objects.js").Header>}
   */
  async header(address) {
    return this.#connection.request("header", placeAt(address));
  }

  /** Frees what was kept of the file, and closes its source. */
  async close() {
    await this.#connection.close();
  }
}

/**
 * What a group, a dataset and a committed datatype have in common.
 * @template {string} [Kind=string]
 */
export class FileObject {
  /** @param {Found} found */
  constructor({ connection, place, fields }) {
    origins.set(this, { connection, place });
    this.kind = /** @type {Kind} */ (fields.kind);
    /** @type {string} As it was opened: it starts with `/`, or with an `@address`. */
    this.path = fields.path;
    /** @type {number} Of its header. */
    this.address = fields.address;
  }

  /**
   * All the attributes, by name. One that is damaged has an `error`, and hides no other.
   * @returns {Promise<import("./objects.js").Attribute[]>}
   */
  async attributes() {
    /** @type {any[]} */
    const found = await request(this, "attributes");
    return found.map(({ about, values, error = null }) => ({
      ...(about ?? { name: null, shape: null, datatype: null }),
      value: values && about.shape ? unwrap(values) : null,
      error,
    }));
  }

  /**
   * The value of an attribute: the one element of a scalar, and else all the elements.
   * @param {string} name
   * @returns {Promise<import("./objects.js").Attribute["value"]>}
   */
  async attribute(name) {
    const values = await request(this, "attribute", text("the name", name));
    return values && unwrap(values);
  }
}

/** @extends {FileObject<"group">} */
export class Group extends FileObject {
  /**
   * The links, by name.
   * @returns {Promise<import("./objects.js").Link[]>}
   */
  async links() {
    return request(this, "links");
  }

  /**
   * The object at a path, which starts at this group unless it starts with a slash.
   * @param {string} path
   */
  async get(path) {
    const { connection, place } = originOf(this);
    return find(connection, place, text("the path", path));
  }
}

/** @extends {FileObject<"datatype">} */
export class CommittedDatatype extends FileObject {
  /** @param {Found} found */
  constructor(found) {
    super(found);
    /** @type {import("./objects.js").Datatype} */
    this.datatype = found.fields.datatype;
  }
}

/** @extends {FileObject<"dataset">} */
export class Dataset extends FileObject {
  /** @param {Found} found */
  constructor(found) {
    super(found);
    const { fields } = found;
    /** @type {import("./objects.js").Datatype} */
    this.datatype = fields.datatype;
    /** @type {number[] | null} `[]` is scalar, and `null` a null dataspace. */
    this.shape = fields.shape;
    /** @type {(number | null)[] | null} A dimension that is `null` is unlimited. */
    this.maxShape = fields.max_shape;
    /** @type {"compact" | "contiguous" | "chunked" | "virtual"} */
    this.layout = fields.layout;
    /** @type {number[] | null} */
    this.chunkShape = fields.chunk_shape ?? null;
    /** @type {import("./objects.js").Filter[]} */
    this.filters = fields.filters ?? [];
  }

  /**
   * Reads all the elements, or those that NumPy's notation picks, such as `5` or `-10:, ::2`.
   * @param {string} [slices]
   * @param {import("./objects.js").ReadOptions} [options]
   * @returns {Promise<import("./objects.js").Values>}
   */
  async read(slices = "", options = {}) {
    return request(this, "read", text("the slices", slices).trim(), readArguments(options));
  }
}

/** @typedef {{ connection: Connection, place: import("./connection.js").Place }} Origin */
/** @typedef {Origin & { fields: any }} Found */

/** @type {WeakMap<object, Origin>} Kept apart, so that an object prints and clones as its facts. */
const origins = new WeakMap();

/** @type {(object: object) => Origin} */
const originOf = (object) => /** @type {Origin} */ (origins.get(object));

/**
 * @param {object} object
 * @param {Parameters<Connection["request"]>[0]} what
 * @param {[argument?: string, field?: string]} rest
 */
function request(object, what, ...rest) {
  const { connection, place } = originOf(object);
  return connection.request(what, place, ...rest);
}

/** @type {(values: import("./objects.js").Values) => import("./objects.js").Attribute["value"]} */
const unwrap = ({ shape, data }) => (shape.length === 0 ? data[0] : data);

/** @type {(address: unknown) => import("./connection.js").Place} */
function placeAt(address) {
  if (typeof address === "number" && Number.isSafeInteger(address) && address >= 0) {
    return { address, path: "" };
  }
  throw new TypeError(`expected a path or an address, not ${describe(address)}`);
}

/**
 * @param {Connection} connection
 * @param {import("./connection.js").Place} start
 * @param {string | number} path
 * @returns {Promise<Group | Dataset | CommittedDatatype | FileObject<"other">>}
 */
async function find(connection, start, path) {
  const place =
    typeof path !== "string"
      ? placeAt(path)
      : path.startsWith("/")
        ? { path }
        : { ...start, path: start.path ? `${start.path}/${path}` : path };
  const fields = await connection.request("object", place);
  const kinds = { group: Group, dataset: Dataset, datatype: CommittedDatatype };
  return new (Reflect.get(kinds, fields.kind) ?? FileObject)({ connection, place, fields });
}

/**
 * @template T
 * @param {new (found: Found) => T} type
 * @param {string} kind
 * @param {FileObject} object
 * @returns {T}
 */
function expect(type, kind, object) {
  const message = `${object.path} is a ${object.kind}, not a ${kind}`;
  if (object instanceof type) return object;
  throw new ReadError({ kind: "invalid-request", message });
}
