/** A file behind an HTTP URL. */

import { describe, limit } from "./options.js";

const ATTEMPTS = 4;
const FIRST_PAUSE_MS = 100;
const PASSING_STATUSES = [408, 429, 500, 502, 503, 504];
const MAX_REDIRECTS = 10;
/** How long a server may send nothing. */
const TIMEOUT_MS = 30_000;
const DEFAULT_MAX_DOWNLOAD = 256 << 20;

/** A failure that another attempt would not mend. */
class Lasting extends Error {}

/**
 * A source that reads a URL with range requests. It asks for the first bytes, to learn the size.
 * @param {string | URL} url
 * @param {import("./types.js").UrlOptions} [options]
 * @returns {Promise<import("./types.js").AsyncSource>}
 */
export async function urlSource(url, options = {}) {
  const { headers, signal, maxDownload = DEFAULT_MAX_DOWNLOAD, ...others } = options;
  for (const name of Object.keys(others)) {
    throw new TypeError(
      `there is no option "${name}"; the options are headers, signal, maxDownload`,
    );
  }
  const client = new Client(httpUrl(url, globalThis.location?.href), new Headers(headers), signal);
  const most = Number(limit("maxDownload", maxDownload));
  // Some servers, such as Vite's, take a range that ends at 0 for one with no end.
  const first = await client.get(0, 2, most);
  const { size } = first;
  let whole = first.isWhole ? first.bytes : undefined;
  return {
    size,
    async read(offset, length) {
      if (offset + length > size) throw new RangeError("a read past the end of the file");
      const bytes = new Uint8Array(length);
      for (let done = 0; done < length;) {
        if (whole) return whole.subarray(offset, offset + length);
        const reply = await client.get(offset + done, length - done, most);
        if (reply.isWhole) whole = reply.bytes;
        else bytes.set(reply.bytes, done);
        done += reply.isWhole ? 0 : reply.bytes.length;
      }
      return bytes;
    },
  };
}

/** @type {(text: string | URL, base?: string | URL) => URL} */
function httpUrl(text, base) {
  const url = URL.canParse(text, base) ? new URL(text, base) : undefined;
  if (url?.protocol === "http:" || url?.protocol === "https:") return url;
  throw new TypeError(`expected an http or https URL, not ${describe(String(text))}`);
}

/** @typedef {{ bytes: Uint8Array, size: number, isWhole: boolean }} Reply */

class Client {
  #url;
  #headers;
  #signal;
  /** @type {{ size: number, tag: string | null, date: string | null } | undefined} */
  #version;

  /**
   * @param {URL} url
   * @param {Headers} headers
   * @param {AbortSignal | undefined} signal
   */
  constructor(url, headers, signal) {
    this.#url = url;
    this.#headers = headers;
    this.#signal = signal;
  }

  /**
   * Gets the start of a range, or the whole file if the server ignores ranges.
   * @param {number} offset
   * @param {number} length
   * @param {number} maxDownload
   * @returns {Promise<Reply>}
   */
  async get(offset, length, maxDownload) {
    for (let attempt = 1; ; attempt++) {
      this.#signal?.throwIfAborted();
      const controller = new AbortController();
      const abort = () => controller.abort(new Error("the server did not answer in time"));
      let timer = setTimeout(abort, TIMEOUT_MS);
      const progress = () => {
        clearTimeout(timer);
        timer = setTimeout(abort, TIMEOUT_MS);
      };
      const signal = AbortSignal.any([controller.signal, this.#signal ?? []].flat());
      try {
        const response = await this.#request(`bytes=${offset}-${offset + length - 1}`, signal);
        return await this.#receive(response, offset, length, maxDownload, progress);
      } catch (cause) {
        this.#signal?.throwIfAborted();
        if (cause instanceof Lasting || attempt === ATTEMPTS) {
          // The query is left out, since it can hold a signature.
          const name = this.#url.origin + this.#url.pathname;
          throw new Error(`cannot read ${name}: ${Object(cause).message}`, { cause });
        }
      } finally {
        clearTimeout(timer);
        abort();
      }
      await new Promise((resolve) => setTimeout(resolve, FIRST_PAUSE_MS * 3 ** (attempt - 1)));
    }
  }

  /**
   * `fetch` would carry most headers through a redirect to any host.
   * @param {string} range
   * @param {AbortSignal} signal
   */
  async #request(range, signal) {
    let [url, headers] = [this.#url, new Headers(this.#headers)];
    for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
      headers.set("Range", range);
      const redirect = [...headers].length > 1 ? "manual" : "follow";
      const response = await fetch(url, { headers, signal, redirect });
      if (response.type === "opaqueredirect") {
        throw new Lasting("it redirects, and a browser does not say where the headers would go");
      }
      const location = response.headers.get("Location");
      if (response.status < 300 || response.status > 399 || !location) return response;
      url = httpUrl(location, url);
      if (url.origin !== this.#url.origin) headers = new Headers();
    }
    throw new Lasting("too many redirects");
  }

  /**
   * @param {Response} response
   * @param {number} offset
   * @param {number} length
   * @param {number} maxDownload
   * @param {() => void} progress
   * @returns {Promise<Reply>}
   */
  async #receive(response, offset, length, maxDownload, progress) {
    const { status, headers } = response;
    // No range of an empty file can be satisfied, nor can one of a file that has shrunk.
    if (status === 416)
      return this.#same(headers, { bytes: new Uint8Array(), size: 0, isWhole: true });
    if (status === 200 && !headers.has("Content-Range")) {
      const isTooLarge = Number(headers.get("Content-Length")) > maxDownload;
      const bytes = isTooLarge ? undefined : await body(response, maxDownload, progress);
      if (!bytes) throw new Lasting("the server ignores ranges, and the file passes maxDownload");
      return this.#same(headers, { bytes, size: bytes.length, isWhole: true });
    }
    if (status !== 200 && status !== 206) {
      const message = `the server answered ${status} ${response.statusText}`.trim();
      throw PASSING_STATUSES.includes(status) ? new Error(message) : new Lasting(message);
    }
    const range = /^bytes (\d+)-(\d+)\/(\d+)$/i.exec(headers.get("Content-Range") ?? "");
    if (!range) throw new Lasting("the reply has no Content-Range with a size, or CORS hides it");
    const [start, last, size] = range.slice(1).map(Number);
    const isPlain = (headers.get("Content-Encoding") ?? "identity") === "identity";
    const isAsked = start === offset && last < offset + length && isPlain;
    const bytes = isAsked ? await body(response, last + 1 - start, progress) : undefined;
    if (!bytes) throw new Lasting("the server sent other bytes than were asked for");
    if (bytes.length === 0) throw new Error("the reply was empty");
    return this.#same(headers, { bytes, size, isWhole: false });
  }

  /** @type {(headers: Headers, reply: Reply) => Reply} */
  #same(headers, reply) {
    const [tag, date] = [headers.get("ETag"), headers.get("Last-Modified")];
    const first = (this.#version ??= { size: reply.size, tag, date });
    const isSame =
      first.tag && tag ? first.tag === tag : !first.date || !date || first.date === date;
    if (isSame && first.size === reply.size) return reply;
    throw new Lasting("the file changed while it was being read");
  }
}

/**
 * @param {Response} response
 * @param {number} most
 * @param {() => void} progress
 * @returns {Promise<Uint8Array | undefined>} Nothing, if the body has more than `most` bytes.
 */
async function body(response, most, progress) {
  const [reader, parts] = [response.body?.getReader(), /** @type {Uint8Array[]} */ ([])];
  let length = 0;
  for (let part; (part = (await reader?.read())?.value); progress()) {
    if ((length += part.length) > most) return undefined;
    parts.push(part);
  }
  const bytes = new Uint8Array(length);
  parts.reduce((at, part) => (bytes.set(part, at), at + part.length), 0);
  return bytes;
}
