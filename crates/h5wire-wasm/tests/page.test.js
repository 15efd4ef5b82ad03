import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, test } from "node:test";

import { chromium } from "playwright-core";
import sirv from "sirv";

import * as files from "./files.js";

const server = createServer(sirv(join(files.root, "target/page"))).listen(0, "127.0.0.1");
await once(server, "listening");
const origin = `http://127.0.0.1:${server.address().port}`;
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"]).toString().trim(),
  args: ["--disable-gpu", "--disable-quic"],
});
after(() => browser.close().then(() => server.close()));

/** A test on a fresh page, which must raise no error and ask only for its own files. */
function onPage(name, body, settings = {}) {
  test(name, async () => {
    const page = await browser.newPage(settings);
    const surprises = [];
    page.setDefaultTimeout(120_000);
    page.on("pageerror", (error) => surprises.push(error.message));
    page.on("console", (message) => surprises.push(message.text()));
    page.on("request", (request) => {
      const isOwn = request.method() === "GET" && new URL(request.url()).origin === origin;
      if (!isOwn) surprises.push(request.url());
    });
    await page.goto(origin);
    await body(page, (selector, text) =>
      page.locator(selector, { hasText: text }).first().waitFor(),
    );
    await page.close();
    assert.deepEqual(surprises, []);
  });
}

onPage("a valid file shows its verdict, inventory, tree and map", async (page, sees) => {
  await page.setInputFiles("#file", files.fixture("example"));
  await sees("#verdict", "Valid");
  await sees("#inventory tr", /\/run\/temperature.*4\.7 KiB/);
  await sees("[role=treeitem]", "[40 × 30] f32");
  await sees("#bytes mark", "89 48 44 46");
  const colours = await page.evaluate(() => {
    const map = document.getElementById("map");
    const { data } = map.getContext("2d").getImageData(0, 0, map.width, map.height);
    return new Set(new Uint32Array(data.buffer)).size;
  });
  assert(colours > 5);
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#save")]);
  assert.equal(JSON.parse(readFileSync(await download.path())).inventory.objects, 6);
});

onPage("a dropped, damaged file shows the bytes at fault", async (page, sees) => {
  const dataTransfer = await page.evaluateHandle(
    (bytes) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(bytes)], "damaged.h5"));
      return transfer;
    },
    [...readFileSync(files.damaged)],
  );
  await page.dispatchEvent("body", "drop", { dataTransfer });
  await sees("#verdict", "Corrupt");
  await sees(".row.error", "time");
  await page.click("#map", { position: { x: 1, y: 9 } });
  await sees("#bytes-place", "superblock");
  await page.click(".finding:has-text('/run/time')");
  await sees("#bytes.error mark", /^77/);
});

onPage(
  "names stay text, on a narrow screen too",
  async (page, sees) => {
    await page.setInputFiles("#file", files.scripted);
    await sees("#file-name", "<img src=x");
    await sees(".finding", "/<script>a\\u{7}");
    await sees("[role=treeitem]", "<script>a\\u{7}");
    assert.equal(await page.locator("main :is(script, img)").count(), 0);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  },
  { viewport: { width: 360, height: 700 }, colorScheme: "dark" },
);

onPage("the keyboard reaches everything", async (page, sees) => {
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const chooser = page.waitForEvent("filechooser");
  await press("Tab", "Tab", "Tab", "Space");
  await (await chooser).setFiles(files.fixture("links_v2"));
  await sees("#verdict", "Valid");
  await press("Shift+Tab", "Space", "Shift+Tab", "ArrowDown");
  await sees("#verdict", "Refused");
  await sees("#tree-count", /links/);
  await sees("#inventory", "External links");

  const first = await page.textContent("#bytes-place");
  await press("Tab", "Tab", "Tab", "Tab", "ArrowDown");
  await page.locator("#bytes-place", { hasNotText: first }).waitFor();
  await press("Tab", "Home", "ArrowRight");
  await sees("#map-note", "object header");
  await press("Tab", "Tab", "ArrowLeft");
  assert.equal(await page.locator("[role=treeitem]").count(), 1);
  await press("ArrowRight", "ArrowRight");
  await sees("[aria-selected=true][aria-level='2']", "");
});

onPage("a file over 4 GiB is read in ranges", async (page, sees) => {
  await page.setInputFiles("#file", files.sparse);
  await sees("#verdict", "Valid");
  await page.click("[role=treeitem]:has-text('time')");
  await sees("#bytes-place", files.FAR.toLocaleString("en"));
});

onPage(
  "a blob's pages are right, read ahead or not",
  async (page) => {
    const wrong = await page.evaluate(async () => {
      const script = `
      import { blobSource } from "${location.origin}/h5wire.js";
      const bytes = Uint8Array.from({ length: 5_000_001 }, (_, at) => at % 251);
      const { read, size } = blobSource(new Blob([bytes]));
      const ranges = [[size - 9, 9], [70_000, 5000], [1 << 21, size - (1 << 21)], [1, size - 1]];
      const isRight = ([at, length]) => read(at, length).every((byte, i) => byte === bytes[at + i]);
      postMessage(ranges.filter((range) => !isRight(range)));`;
      const url = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
      const worker = new Worker(url, { type: "module" });
      return new Promise(
        (resolve) => (worker.onmessage = worker.onerror = ({ data }) => resolve(data)),
      );
    });
    assert.deepEqual(wrong, []);
  },
  { bypassCSP: true },
);

onPage("a long tree scrolls and filters", async (page, sees) => {
  await page.setInputFiles("#file", files.fixture("groups_dense"));
  await sees("#tree-count", /links/);
  await page.fill("#filter", "/");
  assert.equal(await page.locator("[role=treeitem]").count(), 12);
  await page.press("#tree", "End");
  const last = await page.textContent("[aria-selected=true]");
  await page.press("#tree", "Home");
  await page.evaluate(() => document.getElementById("tree").scrollTo(0, 1e9));
  await sees("[role=treeitem]:last-child", last);
  await page.fill("#filter", "no such path");
  await sees("#tree-note", "No path matches");
});
