/** The test files, made from the fixtures. */

import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../../..", import.meta.url));
export const scratch = mkdtempSync(join(tmpdir(), "h5wire-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

export const fixture = (name) => join(root, "fixtures", `${name}.h5`);
export const expected = (name) => JSON.parse(readFileSync(fixture(name).replace(/h5$/, "json")));

export function write(name, bytes) {
  writeFileSync(join(scratch, name), bytes);
  return join(scratch, name);
}

/** `example` has no checksums, so its bytes can be changed in place. */
function edited(name, edit) {
  const bytes = readFileSync(fixture("example"));
  edit(bytes);
  return write(name, bytes);
}

function find(bytes, ...numbers) {
  const at = bytes.indexOf(new Uint8Array(BigUint64Array.from(numbers, BigInt).buffer));
  assert(at >= 0);
  return at;
}

export const timeHeader = expected("example").objects.find(
  ({ path }) => path === "/run/time",
).address;

/** The header of `/run/time` has the version 0x77. */
export const damaged = edited("damaged.h5", (bytes) => (bytes[timeHeader] = 0x77));

export const scripted = edited("<img src=x onerror=alert(1)>.h5", (bytes) => {
  bytes.write("<script>a\u0007", bytes.indexOf("instrument\0"));
  bytes[expected("example").objects.find(({ path }) => path === "/instrument").address] = 0x77;
});

/** `/run/temperature` declares more than 2^53 bytes, which no double holds exactly. */
export const VAST_ROWS = 2n ** 55n + 1n;
export const vast = edited("vast.h5", (bytes) => {
  const at = find(bytes, 40, 30, 40, 30);
  bytes.writeBigUInt64LE(VAST_ROWS, at);
  bytes.writeBigUInt64LE(VAST_ROWS, at + 16);
});

/** A sparse file, in which the header of `/run/time` lies past 5 GiB. */
export const FAR = 5 * 2 ** 30 + 8;
export const sparse = edited("sparse.h5", (bytes) => {
  const END_OF_FILE_FIELD = 40;
  bytes.writeBigUInt64LE(BigInt(FAR + 1024), END_OF_FILE_FIELD);
  bytes.writeBigUInt64LE(BigInt(FAR), find(bytes, timeHeader));
});
truncateSync(sparse, FAR);
writeFileSync(sparse, readFileSync(fixture("example")).subarray(timeHeader, timeHeader + 1024), {
  flag: "a",
});
