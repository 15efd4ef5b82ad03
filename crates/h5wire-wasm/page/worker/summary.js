/** Cuts a report down to what the page shows, so that passing it on takes no time. */

const LISTED_ITEMS = 100;
const NAMED_FILES = 3;

/**
 * @param {string} name
 * @param {string} json
 * @returns {Omit<import("./messages.js").Checked, "seconds">}
 */
export function summarize(name, json) {
  /** @type {import("./h5wire/index.js").Report} */
  const { byte_map, ...report } = JSON.parse(json);
  const { inventory } = report;
  const { datasets } = inventory;
  datasets.sort((a, b) => b.load_bytes - a.load_bytes);
  const costs = {
    addresses: Float64Array.from(datasets, (cost) => cost.address),
    stored: Float64Array.from(datasets, (cost) => cost.stored_bytes),
    load: Float64Array.from(datasets, (cost) => cost.load_bytes),
  };
  const targets = [
    inventory.external_links,
    inventory.external_storage,
    inventory.external_references,
    inventory.virtual_sources.filter(({ file }) => file !== "."),
  ];
  const names = [...new Set(targets.flat().map(({ file }) => file))];

  /** @type {Record<string, number>} */
  const counts = {};
  for (const [key, items] of Object.entries(inventory)) {
    if (!Array.isArray(items)) continue;
    counts[key] = items.length;
    items.splice(LISTED_ITEMS);
  }
  return {
    report,
    counts,
    costs,
    others: { names: names.slice(0, NAMED_FILES), count: names.length },
    regions: columns(withGaps(byte_map?.regions ?? [], report.file_bytes)),
    // As text, since parsing has rounded the numbers past 2^53.
    json: new Blob([`{"file":${JSON.stringify(name)},`, json.slice(1)], {
      type: "application/json",
    }),
  };
}

/** @typedef {import("./h5wire/index.js").Region} Region */

/** @type {(regions: Region[], fileSize: number) => Region[]} */
function withGaps(regions, fileSize) {
  /** @type {Region[]} */
  const all = [];
  let end = 0;
  const gapUpTo = (/** @type {number} */ offset) =>
    offset > end &&
    all.push({ offset: end, size: offset - end, structure: "", object_address: null });
  for (const region of regions) {
    gapUpTo(region.offset);
    all.push(region);
    end = region.offset + region.size;
  }
  gapUpTo(fileSize);
  return all;
}

/** @type {(regions: Region[]) => import("./messages.js").Regions} */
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
