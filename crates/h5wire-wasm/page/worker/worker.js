/** Checks and lists one file, away from the page's thread. */

import { blobSource, checkJson, init, list } from "./h5wire.js";

/** Each read of a blob is slow, so a file up to this size is read in one. */
const WHOLE_FILE = 256 << 20;
const LISTED_ITEMS = 100;
const ROWS_PER_MESSAGE = 5000;
const READS_PER_MESSAGE = 1000;

/** @type {(message: import("./messages.js").Reply) => void} */
const reply = (message) => postMessage(message);

addEventListener("message", ({ data }) => {
  examine(data).catch((error) => reply({ type: "failed", message: error.message }));
});

/** @param {import("./messages.js").Job} job */
async function examine({ file, options }) {
  await init();
  const start = performance.now();
  const input = file.size <= WHOLE_FILE ? await file.arrayBuffer() : withProgress(blobSource(file));
  const json = checkJson(input, { ...options, byteMap: true });
  const seconds = (performance.now() - start) / 1000;

  /** @type {import("./types.js").Report} */
  const { byte_map, ...report } = JSON.parse(json);
  const costs = new Map(report.inventory.datasets.map((cost) => [cost.address, cost]));
  report.inventory.datasets.sort((a, b) => b.declared_bytes - a.declared_bytes);
  /** @type {Record<string, number>} */
  const counts = {};
  for (const [name, items] of Object.entries(report.inventory)) {
    if (!Array.isArray(items)) continue;
    counts[name] = items.length;
    items.splice(LISTED_ITEMS);
  }
  const regions = columns(byte_map?.regions ?? []);
  const saved = new Blob([json], { type: "application/json" });
  reply({ type: "checked", report, counts, regions, json: saved, seconds });

  const { entries, truncated } = list(input);
  for (let first = 0; first < entries.length; first += ROWS_PER_MESSAGE) {
    const rows = entries
      .slice(first, first + ROWS_PER_MESSAGE)
      .map((entry) => ({ ...entry, cost: costs.get(entry.address ?? NaN) }));
    reply({ type: "rows", rows, isLast: first + rows.length === entries.length, truncated });
  }
}

/**
 * @param {import("./types.js").Source} source
 * @returns {import("./types.js").Source}
 */
function withProgress(source) {
  let [reads, bytes] = [0, 0];
  return {
    size: source.size,
    read(offset, length) {
      bytes += length;
      if (++reads % READS_PER_MESSAGE === 0) reply({ type: "progress", bytes });
      return source.read(offset, length);
    },
  };
}

/**
 * @param {import("./types.js").Region[]} regions
 * @returns {import("./messages.js").Regions}
 */
function columns(regions) {
  const structureNames = [...new Set(regions.map((region) => region.structure))];
  return {
    offsets: Float64Array.from(regions, (region) => region.offset),
    sizes: Float64Array.from(regions, (region) => region.size),
    structures: Uint8Array.from(regions, (region) => structureNames.indexOf(region.structure)),
    structureNames,
    objects: Float64Array.from(regions, (region) => region.object_address ?? NaN),
  };
}
