/**
 * `node order.js MODULE` names each function of a WebAssembly module by the place that it should
 * have, for `wasm-opt --reorder-functions-by-name`.
 *
 * Gzip sees only the last 32 KiB, and generic code gives many functions that are nearly the same.
 * So the next function is always the one that has most of its runs of bytes in the last few.
 */

import { appendFileSync, readFileSync } from "node:fs";
import { argv } from "node:process";

const CODE_SECTION = 10;
const RUN = 4;
/** A run counts half as much after this many bytes. */
const HALF_LIFE = 8000;

const bytes = readFileSync(argv[2]);
let position = 8;

function readNumber() {
  let [value, scale] = [0, 1];
  for (; bytes[position] >= 128; scale *= 128) value += (bytes[position++] - 128) * scale;
  return value + bytes[position++] * scale;
}

const readSized = () => {
  const size = readNumber();
  return bytes.subarray(position, (position += size));
};
const number = (value) => (value < 128 ? [value] : [(value % 128) + 128, ...number(value >> 7)]);
const sized = (content) => [...number(content.length), ...content];

while (bytes[position++] !== CODE_SECTION) readSized();
readNumber();
const bodies = Array.from({ length: readNumber() }, readSized);

/** The functions that have each run. */
const owners = new Map();
const runs = bodies.map((body, index) => {
  const own = new Set();
  for (let at = 0; at + RUN <= body.length; at++) own.add(body.readUIntLE(at, RUN));
  for (const run of own) owners.set(run, owners.get(run)?.add(index) ?? new Set([index]));
  return own;
});

const scores = new Float64Array(bodies.length);
const left = new Set(bodies.keys());
const order = [];
for (let next = 0; left.delete(next);) {
  order.push(next);
  const fading = 0.5 ** (bodies[next].length / HALF_LIFE);
  for (const other of left) scores[other] *= fading;
  for (const run of runs[next]) {
    // A run that is everywhere is in the window anyway.
    const sharers = owners.get(run);
    for (const other of sharers) scores[other] += 1 / sharers.size / (runs[other].size + 16);
  }
  next = [...left].reduce(
    (best, other) => (scores[other] > (scores[best] ?? -1) ? other : best),
    -1,
  );
}

const imported = WebAssembly.Module.imports(new WebAssembly.Module(bytes));
const first = imported.filter(({ kind }) => kind === "function").length;
const names = bodies.flatMap((_, index) => {
  const name = `f${String(order.indexOf(index)).padStart(6, "0")}`;
  return [...number(first + index), ...sized(Buffer.from(name))];
});
const functionNames = [1, ...sized([...number(bodies.length), ...names])];
appendFileSync(
  argv[2],
  Buffer.from([0, ...sized([...sized(Buffer.from("name")), ...functionNames])]),
);
