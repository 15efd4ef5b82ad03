// The generated bindings, which these types reach, name `Symbol.dispose`.
/// <reference lib="esnext.disposable" />

import type { FetchOptions, Limit } from "./types.js";

export interface OpenOptions extends FetchOptions {
  /** The most memory for the values of one call; 1 GiB by default. */
  memoryLimit?: Limit;
  /**
   * Opens a file that is cut short or was not closed. Data that is lost then reads as the fill
   * value, and this is told of each loss before the read returns.
   */
  salvage?(message: string): void;
}

export interface ReadOptions {
  /** Read only this member of each record. */
  field?: string;
}

export type TypedArray =
  | Int8Array
  | Uint8Array
  | Int16Array
  | Uint16Array
  | Int32Array
  | Uint32Array
  | BigInt64Array
  | BigUint64Array
  | Float32Array
  | Float64Array;

/** One element. A null reference is `null`, and opaque bytes are a `Uint8Array`. */
export type Value =
  | number
  | bigint
  | boolean
  | string
  | null
  | Uint8Array
  | Reference
  | Value[]
  | { [member: string]: Value };

/** A pointer to an object. `file.get(address)` opens it, unless it is in another `file`. */
export interface Reference {
  address: number;
  file?: string;
  attribute?: string;
  region?: Fields;
}

/** Elements in row-major order. */
export interface Values {
  /** `[]` for one element with no dimension, and `[0]` for a null dataspace. */
  shape: number[];
  data: TypedArray | Value[];
}

/** Properties as `h5wire dump --json` and `h5wire header --json` name them. */
export type Fields = Record<string, unknown>;

/** The type of an element. The other properties depend on its class. */
export interface Datatype extends Fields {
  /** Such as `integer`, `float`, `string`, `compound` or `enum`. */
  class: string;
  size: number;
  /** In words, such as `f32` or `compound{x: f32, y: f32}`. */
  text: string;
  /** Of a compound or an enumeration. */
  members?: ({ name: string } & Fields)[];
}

export interface Filter {
  id: number;
  name: string;
  optional: boolean;
  parameters: number[];
}

export type Link = { name: string } & (
  | { kind: "hard"; address: number }
  | { kind: "soft"; path: string }
  | { kind: "external"; file: string; path: string }
  | { kind: "user"; class: number; data: string }
);

/** The classes of a `ReadError`. Later releases may add more. */
export type ErrorKind =
  "corrupt" | "unsupported" | "other-file" | "limit-exceeded" | "not-found" | "invalid-request";

/** What a `ReadError` says, as plain data. */
export interface Fault {
  kind: ErrorKind;
  message: string;
  /** A finding's code and the first byte at fault, where the file is the cause. */
  code?: string | null;
  offset?: number | null;
}

/** An attribute, as far as it could be read. Without an `error`, no field is `null` but `shape`. */
export interface Attribute {
  name: string | null;
  /** `[]` is scalar, and `null` a null dataspace. */
  shape: number[] | null;
  datatype: Datatype | null;
  /** The one element of a scalar, `null` for a null dataspace, and else all the elements. */
  value: Value | TypedArray;
  error: Fault | null;
}

/** An object header, as far as it could be read. The other properties depend on its version. */
export interface Header extends Fields {
  version: number;
  chunks: { offset: number; size: number; messages: HeaderMessage[]; errors: string[] }[];
}

export interface HeaderMessage {
  type: number;
  /** `null` for a type that the format does not define. */
  name: string | null;
  /** Where its body is, and the bytes in that. */
  offset: number;
  size: number;
  flags: number;
  creation_index: number | null;
  fields: Fields | null;
  error: string | null;
}
