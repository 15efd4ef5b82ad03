import assert from "node:assert/strict";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";

import { BROWSERS, TIMEOUT, launch, serve } from "./browsers.js";
import * as files from "./files.js";

const origin = await serve(join(files.root, "target/page"));
const archive = await serve(join(files.root, "fixtures"));
const example = files.fixture("example");

/** What a user does with the page. */
class User {
  constructor(page) {
    this.page = page;
  }

  /** Waits for a visible element whose text matches, and gives it. */
  async sees(selector, text = "") {
    const pattern = text.source ?? text.replace(/[^\w\s]/g, "\\$&");
    const find = (selector, pattern) =>
      [...document.querySelectorAll(selector)].find(
        (element) => element.checkVisibility() && new RegExp(pattern).test(element.textContent),
      );
    return this.page
      .waitForFunction(find, { polling: 30 }, selector, pattern)
      .catch(async (cause) => {
        throw new Error(`no ${selector} has ${text}, in: ${await this.texts(selector)}`, { cause });
      });
  }

  texts(selector) {
    return this.page.$$eval(selector, (all) => all.map((element) => element.textContent));
  }

  async clicks(selector, text) {
    await (await this.sees(selector, text)).click();
  }

  async presses(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  async types(selector, text) {
    await this.page.$eval(selector, (input) => (input.focus(), input.select()));
    await this.presses("Backspace");
    await this.page.keyboard.type(text);
  }

  async chooses(path, verdict = "Valid") {
    await (await this.page.$("#file")).uploadFile(path);
    await this.sees("#file-name", path.split("/").at(-1));
    await this.sees("#verdict", verdict);
    if (verdict !== "Not HDF5") await this.sees("#object-path", "/");
  }

  box(selector) {
    return this.page.$eval(selector, (element) => element.getBoundingClientRect().toJSON());
  }

  colours(selector) {
    return this.page.$eval(selector, (canvas) => {
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      return new Set(new Uint32Array(data.buffer)).size;
    });
  }
}

const TESTS = {
  async "the banner answers three questions, and claims no more than was checked"(user) {
    await user.clicks("#example");
    await user.sees("#answers", /data not checked.*3 datasets .* not read.*other files\?No.*About/);
    assert((await user.box("#bytes")).bottom <= 720);
    await user.clicks("#deepen");
    await user.sees(
      "#answers",
      /not all has checksums.*2 datasets .* without checksums; 1 dataset .* verified/,
    );
    await user.sees("#object-path", "/run/temperature");
    const ranked = await user.texts(".sizes td:first-child");
    assert.deepEqual(ranked, ["/run/temperature", "/instrument/probes", "/run/time"]);
    await user.chooses(files.fixture("links_v2"));
    await user.sees("#answers", /other files\?Yes, 1 file/);
    await user.page.select("#policy", "untrusted");
    await user.sees("#verdict", "Refused");
  },

  async "a damaged file shows partial totals, and the bytes at fault"(user) {
    await user.chooses(files.damaged, "Corrupt");
    await user.sees("#answers", /it is damaged.*None found so far.*At least/);
    await user.sees("#inventory-note", "partial");
    await user.sees("#bytes.error mark", /^77/);
    await user.clicks(".row .name", "latest");
    await user.sees("#bytes-place", "A link has no header");
    assert.deepEqual(await user.texts("#bytes mark"), []);
    await user.page.focus(".finding");
    await user.presses("Enter");
    await user.sees("#bytes.error mark", /^77/);
    await user.clicks(".row .name", "probes");
    await user.sees("#bytes-place", "object header");
    await user.clicks(".row.error .name", "time");
    await user.sees("#bytes.error mark", /^77/);
  },

  async "each dropped file gets a verdict, and one that is not HDF5 is named"(user) {
    const contents = {
      "a.h5": readFileSync(example),
      "empty.h5": "",
      "login.h5": "<!DOCTYPE html>",
      "m.keras": "PK\x03\x04",
    };
    await user.page.evaluate(
      (named) => {
        const dataTransfer = new DataTransfer();
        for (const [name, bytes] of named)
          dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
        dispatchEvent(Object.assign(new Event("drop"), { dataTransfer }));
      },
      Object.entries(contents).map(([name, content]) => [name, [...Buffer.from(content)]]),
    );
    await user.sees("#files", "Valida.h5Not HDF5empty.h5Not HDF5login.h5Not HDF5m.keras");
    for (const [name, words] of [
      ["empty", /is empty.*again/],
      ["login", /web page.*Sign in/],
      ["keras", /zip.*Unpack/],
    ]) {
      await user.clicks("#files button", name);
      await user.sees("#summary", words);
    }
    await user.clicks("#files button", "a.h5");
    await user.sees(".row", "[40 × 30] f32");
  },

  async "a file that has vanished is asked for again"(user) {
    const path = files.write("passing.h5", readFileSync(example));
    await user.chooses(path);
    rmSync(path);
    await user.clicks("#deep");
    await user.sees("#summary", /deleted.*Choose the file again/);
  },

  async "a file that has changed is asked for again, or read anew"(user) {
    const path = files.write("changing.h5", readFileSync(example));
    await user.chooses(path);
    files.write("changing.h5", "<html>");
    await user.clicks("#deep");
    await user.sees("#summary", /has changed|web page/);
  },

  async "the saved report names its file"(user) {
    await user.page.evaluate(() => {
      const create = URL.createObjectURL;
      URL.createObjectURL = (blob) => create((window.saved = blob));
    });
    await user.chooses(example);
    const report = JSON.parse(await user.page.evaluate(() => window.saved.text()));
    assert.deepEqual([report.file, report.inventory.objects], ["example.h5", 6]);
    assert.equal(await user.page.$eval("#save", (link) => link.download), "example.h5.json");
  },

  async "data shows as a heat map, a line and a table, by slice"(user) {
    await user.chooses(example);
    const before = await user.box("#bytes");
    await user.clicks(".row .name", "temperature");
    await user.sees("#data-note", "1,200 values. From");
    assert((await user.colours("#plot")) > 100);
    assert.deepEqual(await user.box("#bytes"), before);
    await user.types("#slice", "5, ::-1\n");
    await user.sees("#data-note", "30 of 1,200");
    assert.equal(await user.page.$eval("#form", (select) => select.value), "line");
    await user.page.select("#form", "table");
    await user.sees("#table tr:nth-child(2) th", /^29$/);
    await user.clicks("#next");
    await user.page.waitForFunction(() => document.getElementById("slice").value.startsWith("6, "));
    await user.types("#slice", "99\n");
    await user.sees("#table .fault", "99");
    await user.clicks(".row .name", "probes");
    await user.sees("#table tr", "idpositionmodel");
  },

  async "attributes and messages show, and a message leads to its bytes"(user) {
    await user.chooses(example);
    await user.sees("#attributes tr", "titleCooling of a heated plate");
    await user.clicks(".row .name", "probes");
    await user.clicks("#tabs label", "Header");
    await user.sees(".message", /dataspace message.*shape\[30\]/);
    await user.clicks(".message button", "datatype");
    await user.sees("#bytes-place", "datatype message");
    await user.page.$eval("#bytes", (view) => view.scrollTo(0, 1e9));
    await user.sees("#bytes .muted", "13,792");
    await user.types("#offset", "0x1\n");
    await user.sees("#bytes mark", /^48$/);
  },

  async "a grey part of the map has no owner, and is unused only after a deep check"(user) {
    await user.chooses(
      files.write("padded.h5", Buffer.concat([readFileSync(example), Buffer.alloc(9000)])),
    );
    assert((await user.colours("#map")) > 5);
    const { right, bottom } = await user.box("#map");
    await user.page.mouse.click(right - 20, bottom - 6);
    await user.sees("#bytes-place", /^not reached.*deep check.*9,000 bytes at 13,796/);
    await user.sees("#map-note", /at byte 13,796$/);
    await user.clicks("#deep");
    await user.sees("#legend", "Unused");
    await user.page.focus("#map");
    await user.presses("Home", "ArrowRight");
    await user.sees("#map-note", "object header");
  },

  async "the filter counts, Enter chooses, and the place is kept"(user) {
    await user.chooses(files.fixture("groups_dense"));
    await user.types("#filter", "no such path");
    await user.sees("#tree-count", "no matches");
    await user.types("#filter", "/");
    await user.sees("#tree-count", /\d matches/);
    await user.presses("Enter", "End");
    const [[path], [name]] = [
      await user.texts("#object-path"),
      await user.texts("[aria-selected=true] .name"),
    ];
    assert(name && path.endsWith(name));
    await user.types("#filter", "");
    await user.clicks("#deep");
    await user.sees("#verdict", "Valid");
    await user.sees("[aria-selected=true] .name", name);
    await user.sees("#object-path", path);
    await user.page.focus("#tree");
    await user.presses("Home", "ArrowLeft");
    assert.equal((await user.texts(".row")).length, 1);
  },

  async "a second hard link has its shape and type"(user) {
    await user.chooses(files.fixture("links_v2"));
    await user.sees(".row.dataset", /\] \w+, same as \//);
  },

  async "a URL is read by ranges"(user) {
    await user.types("#url", `${archive}/absent.h5\n`);
    await user.sees("#summary", /404|CORS/);
    await user.types("#url", ` ${archive}/example.h5?token=x \n`);
    await user.sees("#verdict", "Valid");
    await user.sees("#file-name", /example\.h5$/);
    await user.clicks(".row .name", "temperature");
    await user.sees("#data-note", "1,200 values");
    await user.sees("#bytes mark");
  },

  async "a file over 4 GiB is read in ranges"(user) {
    await user.chooses(files.sparse);
    await user.clicks(".row .name", "time");
    await user.sees("#bytes-place", files.FAR.toLocaleString("en"));
    await user.sees("#bytes mark", /^01 00/);
    await user.sees("#data-note", "40 values");
  },

  async "names stay text, and on a narrow screen the bytes stay in view"(user) {
    await user.page.setViewport({ width: 500, height: 700 });
    await user.chooses(files.scripted, "Corrupt");
    await user.sees(".finding", "/<script>a\\u{7}");
    await user.clicks(".row .name", "<script>a\\u{7}");
    assert.deepEqual(await user.texts("body :is(script, img)"), []);
    assert(await user.page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
    assert((await user.box("#bytes")).bottom <= 700);
  },
};

for (const name of BROWSERS) {
  describe(name, () => {
    let browser, page;
    const surprises = [];
    before(async () => {
      browser = await launch(name);
      page = await browser.newPage();
      page.setDefaultTimeout(TIMEOUT);
      page.on("pageerror", (error) => surprises.push(error.message));
      page.on("request", (request) => {
        const isOwn =
          /^(data|blob):/.test(request.url()) ||
          [origin, archive].includes(new URL(request.url()).origin);
        if (!isOwn || request.method() !== "GET") surprises.push(request.url());
      });
    });
    after(() => browser.close());

    // Each runs on a fresh page, which must raise no error and send nothing anywhere.
    for (const [title, body] of Object.entries(TESTS)) {
      test(title, async () => {
        await page.setViewport({ width: 1280, height: 720 });
        await page.goto(`${origin}/?${Math.random()}`);
        await body(new User(page));
        assert.deepEqual(surprises.splice(0), []);
      });
    }
  });
}
