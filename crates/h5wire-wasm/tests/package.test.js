import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { copyFileSync, readFileSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";

import * as files from "./files.js";
import { h5wire, project } from "./installed.js";

const { check, checkJson, fileSource, list } = h5wire;
const { expected, fixture } = files;
const BUDGETS = { "h5wire/wasm": 144_000, "h5wire/full/wasm": 290_000 };

const example = readFileSync(fixture("example"));
const fixtures = readdirSync(join(files.root, "fixtures")).flatMap((name) =>
  name.endsWith(".h5") ? name.slice(0, -3) : [],
);
const codes = (report) => report.findings.map((finding) => finding.code);
const sourceOf = (bytes) => ({
  size: bytes.length,
  read: (at, length) => bytes.subarray(at, at + length),
});

/** The program's reports, less the name of the file. */
function program(paths, ...flags) {
  const args = ["check", "--json", ...flags, ...paths];
  const { stdout } = spawnSync(process.env.H5WIRE_PROGRAM, args, {
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  return stdout
    .trim()
    .split("\n")
    .map((line) => line.replace(/^\{"file":"[^"]*",/, "{"));
}

for (const [name, budget] of Object.entries(BUDGETS)) {
  test(`${name} is within its budget`, (t) => {
    const path = createRequire(join(project, "index.js")).resolve(name);
    const { length } = gzipSync(readFileSync(path), { level: 9 });
    t.diagnostic(`${length} bytes of gzip`);
    assert(length <= budget, `${length} bytes of gzip, over ${budget}`);
  });
}

test("the package holds what its README links to", () => {
  const folder = join(project, "node_modules/h5wire");
  const links = [...readFileSync(join(folder, "README.md"), "utf8").matchAll(/\]\(([^)#]+)/g)];
  assert(links.length > 0);
  for (const [, name] of links) assert(readdirSync(folder).includes(name), name);
});

test("reports are the program's, to the byte", () => {
  const odd = [files.damaged, files.scripted, files.vast, files.sparse, files.write("empty", "")];
  const paths = [...fixtures.map(fixture), ...odd, files.write("cut", example.subarray(0, 5000))];
  const strict = { policy: "untrusted", deep: true };
  for (const [options, ...flags] of [[{}], [strict, "--policy", "untrusted", "--deep"]]) {
    // The program has codecs that this module lacks.
    const undecoded = (path) => check(fileSource(path), options).coverage.not_decoded.datasets;
    const decoded = paths.filter((path) => undecoded(path) === 0);
    const reports = decoded.map((path) => checkJson(fileSource(path), options));
    assert.deepEqual(reports, program(decoded, ...flags));
  }
});

test("bytes and sources get the same report", () => {
  const options = { deep: true, byteMap: true };
  for (const path of fixtures.map(fixture)) {
    const bytes = readFileSync(path);
    const report = check(fileSource(path), options);
    assert(report.valid && report.byte_map.regions.length > 0, path);
    assert.deepEqual(
      check(Buffer.concat([example, bytes]).subarray(example.length), options),
      report,
    );
    assert.deepEqual(check(new Uint8Array(bytes).buffer, options), report);
  }
});

test("a file over 4 GiB costs only the pages that hold its metadata", () => {
  const [file, reads] = [fileSource(files.sparse), []];
  const read = (at, length) => (reads.push([at, length]), file.read(at, length));
  const report = check({ size: file.size, read, close: file.close }, { byteMap: true });
  assert.deepEqual([report.verdict, report.file_bytes], ["valid", files.FAR + 1024]);
  assert.equal(report.byte_map.regions.at(-1).offset, files.FAR);
  assert.deepEqual(
    reads.sort((a, b) => a[0] - b[0]),
    [
      [0, 4096],
      [4096, 4096],
      [8192, 4096],
      [files.FAR - 8, 1032],
    ],
  );
  const time = list(file).entries.find(({ path }) => path === "/run/time");
  assert.deepEqual([time.address, time.shape], [files.FAR, [40]]);
});

test("numbers past 2^53 are exact in the text, and rounded in the object", () => {
  const bytes = files.VAST_ROWS * 30n * 4n;
  assert(checkJson(fileSource(files.vast)).includes(`"declared_bytes":${bytes},`));
  const { inventory } = check(fileSource(files.vast));
  assert(inventory.datasets.some((cost) => cost.declared_bytes === Number(bytes)));
});

test("a source's failure reaches the caller, and the next call works", () => {
  for (const thrown of [new Error("offline"), "text", undefined]) {
    for (const call of [check, list]) {
      let closed = 0;
      const read = () => {
        throw thrown;
      };
      assert.throws(
        () => call({ size: 99, read, close: () => closed++ }),
        (error) => error === thrown,
      );
      assert.equal(closed, 1);
    }
  }
  for (const [read, message] of [
    [() => new Uint8Array(98), /read\(0, 99\) returned 98 bytes/],
    [async () => new Uint8Array(99), /synchronously.*Promise/],
    [() => check(example), /from a source's read/],
  ]) {
    assert.throws(() => check({ size: 99, read }), message);
  }
  assert.throws(() => check(fileSource(join(project, "absent"))), { code: "ENOENT" });
  assert.throws(() => check(fileSource(project)), /not a regular file/);
  assert(check(sourceOf(example)).valid);
});

test("a lack of memory is an error, and the next call works", () => {
  const script = `
    import assert from "node:assert/strict";
    import { check, fileSource, list } from "h5wire";
    assert.throws(() => list(fileSource(process.argv[1])), /out of memory/);
    assert.equal(check(new Uint8Array()).verdict, "corrupt");`;
  // The stack and the constants take 17 pages.
  const flags = ["--wasm-max-mem-pages=18", "--input-type=module", "--eval", script];
  const { status, stderr } = spawnSync("node", [...flags, fixture("groups_dense")], {
    cwd: project,
  });
  assert.equal(status, 0, String(stderr));
});

test("each option does its job", () => {
  const policy = " Untrusted ";
  const [links, vast, filters] = [fixture("links_v2"), files.vast, fixture("filters_v2")].map(
    fileSource,
  );
  for (const [input, code, refusing, accepting] of [
    [links, "reaches-outside", { policy }, { policy, allowExternal: true }],
    [filters, "needs-plugin", { allowPlugins: false }, { policy, allowPlugins: true }],
    [filters, "needs-plugin", { policy, allowFilters: [32001] }, { policy, allowFilters: [32000] }],
    [example, "object-limit", { maxObjects: 5 }, { maxObjects: 6n }],
    [example, "work-limit", { maxWork: 100 }, { maxWork: 2n ** 70n }],
    [
      example,
      "expansion-limit",
      { policy, maxExpansionRatio: 0 },
      { maxExpansionRatio: 0, expansionFloor: 1e6 },
    ],
    [
      example,
      "data-chunk-limit",
      { deep: true, maxDataChunkBytes: 399 },
      { deep: true, maxDataChunkBytes: 400 },
    ],
    [vast, "load-size-limit", { policy }, { policy, maxLoadBytes: Infinity }],
  ]) {
    assert(codes(check(input, refusing)).includes(code), code);
    assert(!codes(check(input, accepting)).includes(code), code);
  }
});

test("a wrong argument is named", () => {
  for (const [call, message] of [
    [() => check(example, { polcy: "untrusted" }), /no option "polcy".*policy, deep/],
    [
      () => check(example, { policy: "strict" }),
      /"integrity" or "untrusted", not the string "strict"/,
    ],
    [() => check(example, "untrusted"), /options must be an object/],
    [() => check(example, { deep: 1 }), /deep must be true or false, not 1/],
    [() => check(example, { allowFilters: ["lzf"] }), /array of filter numbers/],
    [() => list(example, { deep: true }), /no option "deep"/],
    [() => check("upload.h5"), /use fileSource/],
    [() => check(new Blob([])), /use blobSource/],
    [() => check(), /expected a Uint8Array.*not undefined/],
    [() => check({ read() {} }), /size must be a number of bytes, not undefined/],
    [() => h5wire.blobSource(new Blob([])), /only in a web worker/],
    ...[-1, 0.5, NaN, "5", null].map((maxWork) => [
      () => check(example, { maxWork }),
      /maxWork must be/,
    ]),
  ]) {
    assert.throws(call, message);
  }
});

test("the listing has libhdf5's objects and links", () => {
  for (const name of fixtures) {
    const { entries, truncated } = list(fileSource(fixture(name)));
    assert(!truncated && entries.every((entry) => entry.error === null), name);
    const objects = entries.filter((entry) => entry.address !== null && entry.same_as === null);
    const byAddress = new Map(objects.map((entry) => [entry.address, entry]));
    const byPath = new Map(entries.map((entry) => [entry.path, entry]));
    let count = 1;
    for (const { address, kind, shape = null, links = {} } of expected(name).objects) {
      const object = byAddress.get(address);
      assert.deepEqual([object.kind, object.shape], [kind, shape], object.path);
      for (const [link, to] of Object.entries(links)) {
        const { address, file, target } = byPath.get(`${object.depth ? object.path : ""}/${link}`);
        assert.deepEqual(
          [address, file, target],
          [typeof to === "number" ? to : null, to.file ?? null, to.path ?? null],
        );
        count++;
      }
    }
    assert.equal(entries.length, count, name);
  }
});

test("a damaged object hides no other, and a listing can be capped", () => {
  const { entries } = list(fileSource(files.damaged));
  assert.deepEqual(
    entries.map(({ path, kind }) => `${kind} ${path}`),
    [
      "group /",
      "group /instrument",
      "dataset /instrument/probes",
      "soft /latest",
      "group /run",
      "dataset /run/temperature",
      "unreadable /run/time",
    ],
  );
  assert.equal(entries[6].error.offset, files.timeHeader);
  assert.equal(entries[5].datatype, "f32");
  assert.equal(list(new Uint8Array()).entries[0].error.code, "not-hdf5");
  for (const maxLinks of [0, 5, 6]) {
    const { entries, truncated } = list(example, { maxLinks });
    assert.deepEqual([entries.length - 1, truncated], [maxLinks, maxLinks < 6]);
  }
});

test("the types serve a TypeScript project", () => {
  const here = (path) => fileURLToPath(new URL(path, import.meta.url));
  copyFileSync(here("consumer.ts"), join(project, "consumer.ts"));
  for (const settings of ["--module nodenext", "--module esnext --moduleResolution bundler"]) {
    const args = [
      "--noEmit",
      "--strict",
      "--target",
      "es2022",
      ...settings.split(" "),
      "consumer.ts",
    ];
    const { status, stdout } = spawnSync(here("../node_modules/.bin/tsc"), args, { cwd: project });
    assert.equal(status, 0, String(stdout));
  }
});
