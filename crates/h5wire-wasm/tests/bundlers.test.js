/** One program on both entries of the packed package, built and run in each way that people do. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import * as esbuild from "esbuild";
import * as vite from "vite";

import { TIMEOUT, launch, serve } from "./browsers.js";
import { fixture } from "./files.js";
import { project } from "./installed.js";

const EXPECTED = "valid valid kelvin Float32Array 2,4";
const program = (small, full, load, print) => `
  import * as small from "${small}";
  import * as full from "${full}";
  (async () => {
    await Promise.all([small.init(), full.init()]);
    const bytes = await ${load};
    const dataset = await (await full.open(bytes)).dataset("run/temperature");
    const { shape, data } = await dataset.read("-2:, :4");
    const verdicts = [small, full].map(({ check }) => check(bytes, { deep: true }).verdict);
    return [...verdicts, await dataset.attribute("units"), data.constructor.name, shape].join(" ");
  })().catch(String).then((text) => ${print});`;
const inBrowser = (small, full) =>
  program(small, full, '(await fetch("/example.h5")).arrayBuffer()', "(document.title = text)");

const write = (name, text) => writeFileSync(join(project, name), text);
const pageFor = (script) => `<script type="module" src="${script}"></script>`;
copyFileSync(fixture("example"), join(project, "example.h5"));
write("web.js", inBrowser("h5wire", "h5wire/full"));
write("index.html", pageFor("/web.js"));
const fromDisk = '(await import("node:fs")).readFileSync("example.h5")';
write("server.js", program("h5wire", "h5wire/full", fromDisk, "console.log(text)"));

const [origin, browser] = await Promise.all([serve(project), launch("chromium")]);
after(() => browser.close());

async function titleAt(url) {
  const page = await browser.newPage();
  await page.goto(url, { timeout: TIMEOUT });
  await page.waitForFunction(() => document.title, { timeout: TIMEOUT });
  return page.title().finally(() => page.close());
}

const outputOf = (script) =>
  execFileSync("node", [script], { cwd: project, encoding: "utf8" }).trim();
const bundle = (entry, outfile, settings) =>
  esbuild.build({
    absWorkingDir: project,
    entryPoints: [entry],
    outfile,
    bundle: true,
    ...settings,
  });

test("Node", () => assert.equal(outputOf("server.js"), EXPECTED));

for (const [format, output] of [
  ["esm", "out/server.mjs"],
  ["cjs", "out/server.cjs"],
]) {
  test(`esbuild, for Node, as ${format}`, async () => {
    await bundle("server.js", output, { platform: "node", format });
    assert.equal(outputOf(output), EXPECTED);
  });
}

for (const format of ["esm", "iife"]) {
  test(`esbuild, for a browser, as ${format}`, async () => {
    await bundle("web.js", `out/${format}.js`, { format, minify: true });
    write(`${format}.html`, pageFor(`/out/${format}.js`));
    assert.equal(await titleAt(`${origin}/${format}.html`), EXPECTED);
  });
}

const viteSettings = { root: project, configFile: false, logLevel: "error" };

test("Vite's build", async () => {
  await vite.build({ ...viteSettings, base: "/dist/" });
  assert.equal(await titleAt(`${origin}/dist/index.html`), EXPECTED);
});

test("Vite's development server", async (t) => {
  const server = await vite.createServer({
    ...viteSettings,
    server: { host: "127.0.0.1", port: 0 },
  });
  t.after(() => server.close());
  await server.listen();
  assert.equal(await titleAt(server.resolvedUrls.local[0]), EXPECTED);
});

test("a plain page", async () => {
  write(
    "plain.js",
    inBrowser("/node_modules/h5wire/h5wire.js", "/node_modules/h5wire/full/index.js"),
  );
  write("plain.html", pageFor("/plain.js"));
  assert.equal(await titleAt(`${origin}/plain.html`), EXPECTED);
});

test("a blob's pages are right in a worker, read ahead or not", async () => {
  const script = `
    import { blobSource } from "/node_modules/h5wire/h5wire.js";
    const bytes = Uint8Array.from({ length: 5_000_001 }, (_, at) => at % 251);
    const { read, size } = blobSource(new Blob([bytes]));
    const ranges = [[size - 9, 9], [70_000, 5000], [1 << 21, size - (1 << 21)], [1, size - 1]];
    postMessage(ranges.map(([at, length]) => read(at, length).every((byte, i) => byte === bytes[at + i])));`;
  write("worker.js", script);
  write(
    "blob.js",
    'new Worker("worker.js", { type: "module" }).onmessage = ({ data }) => (document.title = data);',
  );
  write("blob.html", pageFor("/blob.js"));
  assert.equal(await titleAt(`${origin}/blob.html`), "true,true,true,true");
});
