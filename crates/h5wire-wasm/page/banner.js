/** The verdict, and the three answers: is it intact, does it reach outside, what does it cost? */

import { byId, count, element, fill, sentence, size } from "./dom.js";

/** @typedef {import("./queue.js").Item} Item */
/** @typedef {import("./messages.js").Checked} Checked */
/** @typedef {[tone: string, answer: string, details: string]} Answer */

const TITLES = {
  valid: "Valid",
  corrupt: "Corrupt",
  refused: "Refused",
  unsupported: "Unsupported",
};

const ERROR_PAGE =
  "A download probably saved a login or error page in its place. Sign in, and download it again.";
const UNPACK = "Unpack it, and choose the HDF5 file that was inside.";

/** @type {Record<string, [what: string, advice: string] | undefined>} By `other_format`. */
const OTHER_FORMATS = {
  empty: ["empty", "A download or a copy probably failed. Get the file again."],
  zeros: ["all zeros at its start", "A download probably did not finish. Get the file again."],
  html: ["a web page", ERROR_PAGE],
  xml: ["XML", ERROR_PAGE],
  json: ["JSON", ERROR_PAGE],
  zip: ["a zip archive", `${UNPACK} A .keras model holds its weights as model.weights.h5.`],
  "netcdf-3": ["netCDF-3", "Only netCDF-4 is HDF5. Convert it with: nccopy -k nc4 old.nc new.nc"],
  hdf4: ["HDF4, which is another format", "Convert it with h4toh5."],
};

/** @type {(checked: Checked) => boolean} */
export const isHdf5 = ({ report }) => !report.findings.some(({ code }) => code === "not-hdf5");

/** @type {(item: Item) => string} */
export const toneOf = ({ checked, failure }) =>
  checked?.report.verdict ?? (failure ? "failed" : "busy");

/** @type {(item: Item) => string} */
export function titleOf({ checked, failure }) {
  if (!checked) return failure ? "Not checked" : "Checking…";
  return isHdf5(checked) ? TITLES[checked.report.verdict] : "Not HDF5";
}

/**
 * @param {Item} item
 * @param {boolean} isDeep
 */
export function showBanner(item, isDeep) {
  const { checked, failure, name } = item;
  const [save, hasAnswers] = [byId("save", HTMLAnchorElement), checked && isHdf5(checked)];
  Object.assign(byId("status"), { hidden: false, className: toneOf(item) });
  fill(byId("verdict"), titleOf(item));
  fill(byId("file-name"), name);
  fill(byId("progress"));
  fill(byId("file-facts"), checked ? facts(checked) : "");
  fill(byId("summary"), failure ?? (checked ? summary(checked) : ""));
  byId("deepen").hidden = isDeep || !checked?.report.coverage.not_read.datasets;

  URL.revokeObjectURL(save.href);
  save.hidden = !checked;
  if (checked) save.href = URL.createObjectURL(checked.json);
  save.download = `${name.split("/").at(-1)}.json`;

  // The questions stay while a check runs, so that the panels below keep their place.
  byId("answers").hidden = !hasAnswers && Boolean(checked ?? failure);
  /** @type {[string, (checked: Checked, isDeep: boolean) => Answer][]} */
  const questions = [
    ["Is it intact?", intact],
    ["Does it name other files?", outside],
    ["What does it cost to load?", cost],
  ];
  const answers = questions.map(([question, ask]) => {
    const [tone, answer, details] =
      checked && hasAnswers ? ask(checked, isDeep) : ["warning", "…", ""];
    const parts = [element("dd", "answer", answer), element("dd", "note", details)];
    return element("div", tone, element("dt", "", question), ...parts);
  });
  fill(byId("answers"), ...answers);
}

/** @type {(checked: Checked) => string} */
function facts(checked) {
  const { file_bytes, inventory, valid } = checked.report;
  if (!isHdf5(checked)) return size(file_bytes);
  const objects = `${inventory.partial && !valid ? "at least " : ""}${count(inventory.objects, "object")}`;
  return `${size(file_bytes)} · ${objects} · ${checked.seconds.toFixed(2)} s`;
}

/** @type {(checked: Checked) => string} */
function summary(checked) {
  const { other_format, findings, verdict } = checked.report;
  if (isHdf5(checked)) {
    const isCut = findings[0]?.code === "file-truncated";
    if (isCut) return `${sentence(findings[0].message)} Download or copy it again.`;
    return verdict === "refused" ? sentence(findings[0].message) : "";
  }
  const known = OTHER_FORMATS[other_format ?? ""];
  if (known) return `This file is ${known[0]}. ${known[1]}`;
  if (other_format) return sentence(findings[0].message);
  return "This file does not start as HDF5 files do. Check that it is the right one, and get it again if it should be HDF5.";
}

/** @type {(checked: Checked, isDeep: boolean) => Answer} */
function intact({ report: { verdict, coverage, inventory } }, isDeep) {
  const { verified, no_checksum, not_decoded, not_read, damaged } = coverage;
  /** @type {[import("./h5wire/index.js").Tally, string][]} */
  const states = [
    [damaged, "damaged"],
    [not_decoded, "could not be decoded"],
    [not_read, "not read"],
    [no_checksum, "without checksums"],
    [verified, "verified"],
  ];
  const parts = states
    .filter(([{ datasets }]) => datasets > 0)
    .map(
      ([{ datasets, bytes }, state]) => `${count(datasets, "dataset")} (${size(bytes)}) ${state}`,
    );
  const details = parts.length ? `Data: ${parts.join("; ")}.` : "No stored data was found.";
  if (verdict === "corrupt") return ["error", "No, it is damaged", details];
  if (verdict === "unsupported" || (verdict === "refused" && inventory.partial)) {
    return ["unsupported", "Unknown: not all was checked", details];
  }
  if (not_decoded.datasets + not_read.datasets > 0) {
    return ["warning", `Structure sound, ${isDeep ? "some " : ""}data not checked`, details];
  }
  if (no_checksum.datasets > 0)
    return ["valid", "No fault found, but not all has checksums", details];
  return [
    "valid",
    verified.datasets ? "Yes: the data matches its checksums" : "No fault found",
    details,
  ];
}

/** @type {(checked: Checked, isDeep: boolean) => Answer} */
function outside({ report: { inventory }, others, counts }) {
  const { plugin_filters, user_links, partial } = inventory;
  const plugins = new Set([...plugin_filters, ...user_links].map(({ id, name }) => name || id));
  const needs = counts.plugin_filters + counts.user_links > 0;
  const note = needs ? ` Needs plugins in libhdf5: ${[...plugins].join(", ")}.` : "";
  if (others.count > 0) {
    const names = others.names.join(", ") + (others.count > others.names.length ? ", …" : ".");
    return [
      "refusal",
      `Yes, ${partial ? "at least " : ""}${count(others.count, "file")}`,
      names + note,
    ];
  }
  return partial
    ? ["warning", "None found so far", `What was not checked could name some.${note}`]
    : ["valid", "No", note.trim() || "It needs no plugin either."];
}

/** @type {(checked: Checked, isDeep: boolean) => Answer} */
function cost({ report: { inventory, findings } }) {
  const { load_bytes, datasets, partial } = inventory;
  const isRefused = findings.some(({ code }) => /load-size|expansion/.test(code));
  const dearest = datasets[0]
    ? `Most for ${datasets[0].path}: ${size(datasets[0].load_bytes)}.`
    : "";
  return [
    isRefused ? "refusal" : partial ? "warning" : "plain",
    `${partial ? "At least" : "About"} ${size(load_bytes)} of memory`,
    partial ? `Only what was checked is counted. ${dearest}` : dearest,
  ];
}
