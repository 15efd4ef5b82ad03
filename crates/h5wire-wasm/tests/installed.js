/** The package as a user gets it: packed, and installed into an empty project. */

import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

import { root, scratch } from "./files.js";

export const project = join(scratch, "project");
const npm = (...args) => execFileSync("npm", args, { cwd: project, encoding: "utf8" });

mkdirSync(project);
writeFileSync(join(project, "package.json"), '{ "type": "module" }');
const [{ filename }] = JSON.parse(npm("pack", "--json", join(root, "target/npm")));
npm("install", "--offline", "--no-audit", "--no-fund", `./${filename}`);

writeFileSync(join(project, "index.js"), 'export * from "h5wire";');
export const h5wire = await import(pathToFileURL(join(project, "index.js")));

writeFileSync(join(project, "full.js"), 'export * from "h5wire/full";');
export const full = await import(pathToFileURL(join(project, "full.js")));
