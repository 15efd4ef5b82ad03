/** `open`, held against what libhdf5 reads from the fixtures. */

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { crc32 } from "node:zlib";

import * as files from "./files.js";
import { full, h5wire } from "./installed.js";

const { ReadError, fileSource, open } = full;
const { expected, fixture } = files;
const example = readFileSync(fixture("example"));
const namesIn = (folder) =>
  readdirSync(join(files.root, "fixtures", folder)).flatMap((name) =>
    name.endsWith(".h5") ? join(folder, name.slice(0, -3)) : [],
  );
const truths = readFileSync(join(files.root, "fixtures/typed.jsonl"), "utf8")
  .trim()
  .split("\n")
  .map(JSON.parse);
const plain = (value) =>
  JSON.parse(JSON.stringify(value, (_, part) => (typeof part === "bigint" ? Number(part) : part)));

/** Whether a typed array has the stored bytes. */
const isAsStored = ({ order, size, precision }, data) =>
  order === "little" && size === data.BYTES_PER_ELEMENT && precision === size * 8;

test("objects, links, attributes and numbers are libhdf5's, through every codec", async () => {
  let compared = 0;
  for (const name of [...namesIn("."), ...namesIn("codecs")]) {
    const file = await open(fileSource(fixture(name)));
    for (const truth of expected(name).objects) {
      const [object, place] = [await file.get(truth.address), `${name}: ${truth.path}`];
      assert.deepEqual([object.kind, object.shape], [truth.kind, truth.shape], place);
      if (truth.links) {
        const names = (await object.links()).map((link) => link.name);
        assert.deepEqual(names.sort(), Object.keys(truth.links).sort(), place);
      }
      const attributes = await object.attributes();
      assert.equal(attributes.length, Object.keys(truth.attributes).length, place);
      for (const { name, shape, value, error } of attributes) {
        assert.deepEqual([shape, error], [truth.attributes[name].shape, null], place);
        // The fixtures describe a region in words of their own.
        const values = truth.attributes[name].values?.some((it) => it?.region)
          ? null
          : truth.attributes[name].values;
        if (values && shape)
          assert.deepEqual(plain(shape.length ? [...value] : [value]), values, place);
      }
      if (truth.kind !== "dataset" || truth.crc32 === undefined || truth.layout === "virtual")
        continue;
      const values = await object
        .read()
        .catch((error) => assert.match(error.kind, /other-file|unsupported/, error));
      if (!values || !isAsStored(object.datatype, values.data)) continue;
      assert.equal(crc32(values.data), truth.crc32, place);
      compared += name.startsWith("codecs") ? 1000 : 1;
    }
    await file.close();
  }
  assert(compared > 20_000 && compared % 1000 > 100, String(compared));
});

test("the full entry decodes what the small one says that it cannot", () => {
  const source = fileSource(fixture("codecs/compressors"));
  const notDecoded = ({ check }) => check(source, { deep: true }).coverage.not_decoded.datasets;
  assert(notDecoded(h5wire) > 0);
  assert.equal(notDecoded(full), 0);
  for (const name of Object.keys(h5wire)) assert.equal(typeof full[name], "function", name);
});

test("records, members and slices are h5py's", async () => {
  const file = await open(fileSource(fixture("records")));
  const stations = await file.dataset("stations");
  const { data } = await stations.read();
  const asRead = ({ sky, site, ...rest }) => ({
    ...rest,
    sky: stations.datatype.members
      .find(({ name }) => name === "sky")
      .datatype.members.find(({ value }) => value === sky).name,
    site: site && { address: site },
  });
  assert.deepEqual(plain(data), truths[0].stations.map(asRead));
  assert.equal((await file.get(data[0].site.address)).address, data[0].site.address);
  assert.deepEqual((await stations.read("::-2", { field: "name" })).data, ['=1+1,"x"', "Oslo"]);
  assert.deepEqual([...(await stations.read("", { field: "id" })).data].map(Number), [1, 2, 300]);
  const cube = await file.dataset("cube");
  for (const { slice, shape, values } of truths.filter((truth) => truth.slice && truth.values)) {
    const read = await cube.read(slice);
    assert.deepEqual([read.shape, [...read.data].map(Number)], [shape, values], slice);
  }
  await file.close();
});

test("bytes, blobs and both kinds of source read the same", async () => {
  const sync = { size: example.length, read: (at, length) => example.subarray(at, at + length) };
  const results = [];
  let closed = 0;
  const later = { ...sync, read: async (...range) => sync.read(...range), close: () => closed++ };
  for (const input of [example, new Blob([example]), sync, later]) {
    const file = await open(input);
    const run = await file.group("latest");
    const [dataset, probes] = await Promise.all([
      run.get("temperature"),
      run.get("/instrument/probes"),
    ]);
    const calls = [
      dataset.read("3, ::7"),
      probes.read("-1"),
      run.attributes(),
      file.header(run.address),
    ];
    results.push([dataset, ...(await Promise.all(calls))]);
    await file.close();
    await assert.rejects(run.links(), /closed/);
  }
  for (const result of results) assert.deepEqual(result, results[0]);
  const [dataset, row, , , header] = results[0];
  assert.deepEqual(
    [dataset.path, dataset.chunkShape, row.shape],
    ["/latest/temperature", [10, 10], [5]],
  );
  assert(
    header.chunks
      .flatMap((chunk) => chunk.messages)
      .some(({ fields }) => fields?.name === "number"),
  );
  assert.equal(closed, 1);
});

test("an error says what is at fault, and the next call works", async () => {
  const file = await open(fileSource(files.damaged));
  const dataset = await file.dataset("run/temperature");
  for (const [call, error] of [
    [() => file.get("run/time"), { name: "ReadError", kind: "corrupt", offset: files.timeHeader }],
    [() => file.get("run/tiem"), { kind: "not-found", message: /no link "tiem"/ }],
    [
      () => file.dataset("run"),
      { kind: "invalid-request", message: "/run is a group, not a dataset" },
    ],
    [() => dataset.read("40"), { kind: "invalid-request", message: /^\/run\/temperature/ }],
    [() => dataset.attribute("unit"), { kind: "not-found" }],
    [() => dataset.read([0]), /slices must be a string/],
    [() => dataset.read("", { feild: "x" }), /no option "feild"/],
    [() => file.get(-1), /a path or an address/],
    [() => open(new Uint8Array()), ReadError],
    [() => open("run.h5"), /use fileSource/],
    [
      async () => (await (await open(fileSource(files.vast))).dataset("run/temperature")).read(),
      { kind: "limit-exceeded" },
    ],
    [
      async () =>
        (await (await open(example, { memoryLimit: 1000 })).dataset("instrument/probes")).read(),
      { kind: "limit-exceeded" },
    ],
  ]) {
    await assert.rejects(call, error);
  }
  assert.equal((await dataset.read()).data.length, 1200);
  await file.close();
});

test("a source's failure is thrown as it is, and is not held against the file", async () => {
  const offline = new Error("offline");
  let isOnline = true;
  const read = (at, length) => {
    if (isOnline) return example.subarray(at, at + length);
    throw offline;
  };
  const file = await open({ size: example.length, read });
  const dataset = await file.dataset("run/temperature");
  isOnline = false;
  await assert.rejects(dataset.read(), (error) => error === offline);
  isOnline = true;
  assert.equal((await dataset.read()).data.length, 1200);
});

test("a cut file opens only to be salvaged, and its losses are told", async () => {
  const [cut, losses] = [example.subarray(0, -10), []];
  await assert.rejects(open(cut), { code: "file-truncated" });
  const file = await open(cut, { salvage: (loss) => losses.push(loss) });
  const { data } = await (await file.dataset("run/temperature")).read();
  const whole = await (await (await open(example)).dataset("run/temperature")).read();
  assert.deepEqual([data.subarray(0, 900), losses.length], [whole.data.subarray(0, 900), 1]);
});
