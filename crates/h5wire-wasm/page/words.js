/** Shapes, links and values in words. */

import { number } from "./dom.js";

const MAX_TEXT = 2000;

/** @type {(shape: number[] | null) => string} */
export const dimensions = (shape) => (shape ? shape.map(number).join(" × ") || "scalar" : "empty");

/** @type {(row: import("./h5wire/index.js").Entry) => string} */
export function summary({ kind, shape, datatype, file, target, same_as, error }) {
  const also = same_as === null ? "" : `same as ${same_as}`;
  if (error !== null) return error.message;
  if (kind === "soft") return `→ ${target}`;
  if (kind === "external") return `→ ${target} in ${file}`;
  if (kind === "user") return "user-defined link";
  const own = kind === "dataset" ? `[${dimensions(shape)}] ${datatype}` : (datatype ?? "");
  return [own, also].filter(Boolean).join(", ");
}

/**
 * Whether a type's floats are all of single precision or less.
 * @type {(datatype: import("./h5wire/index.js").Datatype | null) => boolean}
 */
export const isSingle = (datatype) =>
  /f(16|32)/.test(datatype?.text ?? "") && !/f64/.test(datatype?.text ?? "");

/**
 * A value, cut short if it is long.
 * @param {unknown} value
 * @param {boolean} isSingle Write a float with no more digits than tell it from its neighbours.
 * @returns {string}
 */
export function spell(value, isSingle = false, room = MAX_TEXT) {
  if (typeof value === "number" && isSingle && !Number.isInteger(value)) {
    const short = [6, 7, 8, 9].map((digits) => Number(value.toPrecision(digits)));
    return String(short.find((rounded) => Math.fround(rounded) === value) ?? value);
  }
  if (typeof value !== "object" || value === null) {
    const text = String(value);
    return text.length > room ? `${text.slice(0, room)}…` : text;
  }
  const isList = Symbol.iterator in value;
  let text = "";
  for (const [key, item] of isList ? Object(value).entries() : Object.entries(value)) {
    if (text) text += ", ";
    if (text.length >= room) {
      text += "…";
      break;
    }
    const inner = spell(item, isSingle, room - text.length);
    text += (isList ? "" : `${key}: `) + (typeof item === "string" ? `"${inner}"` : inner);
  }
  return isList ? `[${text}]` : `{${text}}`;
}
