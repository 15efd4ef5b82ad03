/** Asynchronous sources, and URLs on servers of the tests' own. */

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";

import * as files from "./files.js";
import { h5wire } from "./installed.js";

const { check, checkAsync, fileSource, list, listAsync, urlSource } = h5wire;
const ALL = { deep: true, byteMap: true };
const large = readFileSync(files.fixture("chunks_large_indexes"));

const later = (source) => ({
  size: source.size,
  read: (at, length) => setImmediate().then(() => source.read(at, length)),
  close: () => source.close?.(),
});
const sourceOf = (bytes) =>
  later({ size: bytes.length, read: (at, length) => bytes.subarray(at, at + length) });

function part(response, first, last, tag = "a") {
  last = Math.min(last, large.length - 1);
  const range = `bytes ${first}-${last}/${large.length}`;
  response.writeHead(206, { "Content-Range": range, ETag: `"${tag}"` });
  response.end(large.subarray(first, last + 1));
}

async function serve(t, answer = part) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request);
    const [first, last] = request.headers.range.match(/\d+/g).map(Number);
    answer(Object.assign(response, { number: requests.length - 1 }), first, last);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}/file.h5`, requests };
}

const checkUrl = async ({ url }, options) => checkAsync(await urlSource(url, options), ALL);

test("reports and listings equal the synchronous ones, also when they run together", async () => {
  const names = ["example", "chunks_large_indexes", "groups_dense", "header_continuations_v1"];
  const paths = [...names.map(files.fixture), files.damaged, files.sparse, files.write("0", "")];
  const compare = async (path) => {
    assert.deepEqual(await checkAsync(later(fileSource(path)), ALL), check(fileSource(path), ALL));
    assert.deepEqual(await listAsync(later(fileSource(path))), list(fileSource(path)));
  };
  await Promise.all(paths.map(compare));
});

test("requests in flight are bounded", async () => {
  // With no superblock, every power of two is tried at once.
  const inFlight = { now: 0, most: 0 };
  const read = async (_, length) => {
    inFlight.most = Math.max(inFlight.most, ++inFlight.now);
    await setImmediate();
    inFlight.now--;
    return new Uint8Array(length);
  };
  const report = await checkAsync({ size: 2 ** 40, read }, { maxRequests: 3 });
  assert.deepEqual([report.valid, inFlight.most], [false, 3]);
});

test("a source's failure and wrong arguments reject", async () => {
  const [size, failure] = [large.length, new Error("gone")];
  await assert.rejects(checkAsync({ size, read: () => Promise.reject(failure) }), failure);
  await assert.rejects(
    checkAsync({ size, read: async () => large.subarray(0, 9) }),
    /gave 9 bytes/,
  );
  await assert.rejects(checkAsync("file.h5"), /urlSource/);
  await assert.rejects(checkAsync(sourceOf(large), { depth: 1 }), /no option "depth"/);
  await assert.rejects(checkAsync(sourceOf(large), { maxRequests: 0 }), RangeError);
  await assert.rejects(urlSource("file.h5"), /http or https/);
});

test("a URL gives the report, whatever its server gets wrong in passing", async (t) => {
  const answers = [
    part,
    (response) => response.end(large),
    (response, first, last) => part(response, first, Math.min(last, first + 9999)),
    (response, ...range) => {
      if (response.number === 1) response.writeHead(503).end();
      else if (response.number === 3) response.destroy();
      else part(response, ...range);
    },
  ];
  for (const answer of answers) {
    assert.deepEqual(await checkUrl(await serve(t, answer)), check(large, ALL));
  }
});

test("a lasting failure is never a verdict", async (t) => {
  const failures = [
    [(response) => response.writeHead(404).end("<html>"), /answered 404/],
    [(response) => response.writeHead(500).end(), /answered 500/],
    [(response, ...range) => part(response, ...range, "b"), /the file changed/],
    [(response) => response.end("<html>"), /the file changed/],
    [(response, first, last) => part(response, first + 1, last), /other bytes/],
  ];
  for (const [answer, message] of failures) {
    const server = await serve(t, (it, ...range) => (it.number ? answer : part)(it, ...range));
    await assert.rejects(checkUrl(server), message);
  }
  const whole = await serve(t, (response) => response.end(large));
  await assert.rejects(checkUrl(whole, { maxDownload: 1000 }), /ignores ranges/);
  await assert.rejects(checkUrl(whole, { signal: AbortSignal.abort() }), { name: "AbortError" });
});

test("headers follow a redirect only within their origin", async (t) => {
  const other = await serve(t);
  const own = await serve(t, (response) => {
    response
      .writeHead(302, { Location: response.req.url === "/moved" ? other.url : "moved" })
      .end();
  });
  assert((await checkUrl(own, { headers: { "X-Key": "secret" } })).valid);
  assert(own.requests.every(({ headers }) => headers["x-key"] === "secret"));
  assert(other.requests.every(({ headers }) => !("x-key" in headers)));
});
