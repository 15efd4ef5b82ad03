/** Takes a file, hands it to a worker, and passes the answers to the panels. */

import { showBytes } from "./bytes.js";
import { byId, count, fill, size } from "./dom.js";
import { showFindings } from "./findings.js";
import { showInventory } from "./inventory.js";
import { ByteMap } from "./map.js";
import { Tree } from "./tree.js";

const VERDICTS = {
  valid: ["Valid", "The file is intact, and the policy accepts it."],
  corrupt: ["Corrupt", "The file breaks the HDF5 format."],
  refused: ["Refused", "The policy or a limit rules this file out."],
  unsupported: ["Unsupported", "Some of the file uses a feature that cannot be checked."],
};

const chooser = byId("file", HTMLInputElement);
const policy = byId("policy", HTMLSelectElement);
const deep = byId("deep", HTMLInputElement);
const save = byId("save", HTMLAnchorElement);
const tree = new Tree((address) => map.chooseObject(address));
const map = new ByteMap((address) => tree.pathOf(address));

/** @type {{ file: File, worker: Worker } | undefined} */
let current;

/** @param {File | undefined} file */
function examine(file) {
  if (!file) return;
  current?.worker.terminate();
  const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  current = { file, worker };
  byId("welcome").hidden = byId("results").hidden = save.hidden = true;
  URL.revokeObjectURL(save.href);
  tree.clear();
  fill(byId("progress"));
  fill(byId("file-name"), file.name);
  fill(byId("file-facts"), size(file.size));
  announce("busy", "Checking…", "Choose another file or setting at any time.");

  worker.onerror = () => announce("failed", "Not checked", "The validator could not be loaded.");
  worker.onmessage = (/** @type {MessageEvent<import("./messages.js").Reply>} */ { data }) => {
    if (data.type === "progress") return fill(byId("progress"), `${size(data.bytes)} read`);
    if (data.type === "checked") return showReport(file, data);
    if (data.type === "rows") tree.add(data);
    else if (byId("results").hidden) announce("failed", "Not checked", data.message);
    else fill(byId("tree-count"), `not listed: ${data.message}`);
    if (data.type === "failed" || data.isLast) worker.terminate();
  };
  worker.postMessage({ file, options: { policy: policy.value, deep: deep.checked } });
}

/** @type {(tone: string, title: string, summary: string) => void} */
function announce(tone, title, summary) {
  Object.assign(byId("status"), { hidden: false, className: tone });
  fill(byId("verdict"), title);
  fill(byId("summary"), summary);
}

/** @type {(file: File, checked: import("./messages.js").Checked) => void} */
function showReport(file, { report, counts, regions, json, seconds }) {
  const [title, summary] = VERDICTS[report.verdict];
  const caveat = report.valid && !deep.checked ? " Only a deep check decodes its data." : "";
  announce(report.verdict, title, summary + caveat);
  const objects = count(report.inventory.objects, "object");
  fill(byId("file-facts"), `${size(file.size)} · ${objects} · ${seconds.toFixed(2)} s`);
  const href = URL.createObjectURL(json);
  Object.assign(save, { hidden: false, href, download: `${file.name}.json` });
  byId("results").hidden = false;

  showInventory(report.inventory, counts);
  map.show(report, regions, (range) => showBytes(file, range, "plain"));
  showFindings(report, (finding) => {
    map.point(finding);
    showBytes(file, finding, finding.severity);
  });
}

chooser.addEventListener("change", () => {
  examine(chooser.files?.[0]);
  // Else choosing the same file again, after it changed, would do nothing.
  chooser.value = "";
});
for (const setting of [policy, deep]) {
  setting.addEventListener("change", () => examine(current?.file));
}
addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  examine(event.dataTransfer?.files[0]);
});
