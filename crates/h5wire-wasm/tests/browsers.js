/** Chromium and Firefox behind one driver, and servers on the loopback interface. */

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { env, getuid } from "node:process";
import { after } from "node:test";

import puppeteer from "puppeteer-core";
import sirv from "sirv";

const onPath = (name) => execFileSync("which", [name], { encoding: "utf8" }).trim();
const SETTINGS = {
  chromium: () => ({
    executablePath: env.CHROMIUM ?? onPath("chromium"),
    args: [
      ...["--disable-gpu", "--disable-quic", "--disable-component-update"],
      ...(getuid?.() === 0 ? ["--no-sandbox"] : []),
    ],
  }),
  firefox: () => ({ browser: "firefox", executablePath: env.FIREFOX ?? onPath("firefox-esr") }),
};

/** `H5WIRE_BROWSERS=chromium` leaves out the other. */
export const BROWSERS = env.H5WIRE_BROWSERS?.split(",") ?? Object.keys(SETTINGS);
export const TIMEOUT = Number(env.H5WIRE_TIMEOUT_MS ?? 120_000);

export const launch = (name) => puppeteer.launch({ ...SETTINGS[name](), timeout: TIMEOUT });

/** Serves a folder, with ranges, to any origin. Gives its URL. */
export async function serve(folder) {
  const setHeaders = (response) => {
    response.setHeader("Access-Control-Allow-Origin", "*");
    response.setHeader("Access-Control-Expose-Headers", "Content-Range, ETag");
  };
  const server = createServer(sirv(folder, { dev: true, setHeaders })).listen(0, "127.0.0.1");
  await once(server, "listening");
  after(() => (server.close(), server.closeAllConnections()));
  return `http://127.0.0.1:${server.address().port}`;
}
