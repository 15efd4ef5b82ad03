import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { gunzipSync } from "node:zlib";

import embedded from "./embedded.js";
import { init } from "./h5wire.js";

export * from "./h5wire.js";

// Given a compiled module, `init` has finished when it returns.
init(new WebAssembly.Module(gunzipSync(Buffer.from(embedded, "base64"))));

/**
 * A source that reads the file at `path`. Each `check` or `list` opens and closes it.
 * @param {string | URL} path
 * @returns {import("./types.js").Source}
 */
export function fileSource(path) {
  /** @type {number | undefined} */
  let descriptor;
  // Without O_NONBLOCK, opening a named pipe waits for a writer.
  const open = () => (descriptor ??= openSync(path, constants.O_RDONLY | constants.O_NONBLOCK));
  return {
    get size() {
      const status = fstatSync(open());
      if (!status.isFile()) throw new Error(`${path} is not a regular file`);
      return status.size;
    },
    read(offset, length) {
      const bytes = Buffer.allocUnsafe(length);
      let [done, count] = [0, 1];
      while (done < length && count > 0) {
        count = readSync(open(), bytes, done, length - done, offset + done);
        done += count;
      }
      return bytes.subarray(0, done);
    },
    close() {
      if (descriptor !== undefined) closeSync(descriptor);
      descriptor = undefined;
    },
  };
}
