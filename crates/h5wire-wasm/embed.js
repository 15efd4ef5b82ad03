/**
 * `node embed.js MODULE OUTPUT` writes a WebAssembly module as JavaScript, which every bundler
 * takes without a setting. It is gzipped first, since base64 would hide its repeats from a server.
 */

import { readFileSync, writeFileSync } from "node:fs";
import { argv } from "node:process";
import { gzipSync } from "node:zlib";

const text = gzipSync(readFileSync(argv[2]), { level: 9 }).toString("base64");
writeFileSync(argv[3], `export default "${text}";\n`);
