/** Takes files and settings, and connects the panels. */

import { isHdf5, showBanner } from "./banner.js";
import { Bytes } from "./bytes.js";
import { byId, fill, size } from "./dom.js";
import { showFindings } from "./findings.js";
import { showInventory } from "./inventory.js";
import { ByteMap } from "./map.js";
import { ObjectPanel } from "./object.js";
import { Queue } from "./queue.js";
import { Session } from "./session.js";
import { Tree } from "./tree.js";

/** What the example opens on, and a structure of it to break. */
const EXAMPLE = { name: "example.h5", path: "/run/temperature", signature: "TREE" };

const chooser = byId("file", HTMLInputElement);
const policy = byId("policy", HTMLSelectElement);
const deep = byId("deep", HTMLInputElement);

/** @type {Session | undefined} Reads the file that is shown. It outlives a change of settings. */
let viewer;
/** Whether the user has picked anything of that file. Until then, each report picks. */
let hasPick = false;
/** The path to open a file on. */
let firstPath = "/";

const bytes = new Bytes();
const map = new ByteMap((address) => tree.pathOf(address), pick);
const object = new ObjectPanel(pick, (path) => tree.choosePath(path));
const tree = new Tree((row, isQuiet) => {
  if (viewer) object.show(viewer, row);
  if (!isQuiet) pickHeader(row);
});
const queue = new Queue({
  options: () => ({ policy: Object(policy).value, deep: deep.checked }),
  onProgress: (bytesRead) => fill(byId("progress"), `${size(bytesRead)} read`),
  onShow: showFile,
  onChange: showReport,
});

/** @type {(range: import("./bytes.js").Range | undefined, tone?: string) => void} */
function pick(range, tone = "plain") {
  hasPick = true;
  map.point(range);
  if (range) bytes.show(range, tone);
}

/** @param {import("./h5wire/index.js").Entry} row */
function pickHeader({ address, error }) {
  const header = address === null ? undefined : map.headerOf(address);
  if (error) return pick({ offset: error.offset, size: 1, structure: "damage" }, "error");
  pick(header);
  if (header) return;
  const isLink = address === null;
  bytes.clear(
    isLink
      ? "A link has no header: its group stores it."
      : "The check has not reached this header.",
  );
}

/** @param {import("./queue.js").Item} item */
async function showFile({ origin }) {
  viewer?.end();
  const session = (viewer = new Session(origin));
  hasPick = false;
  byId("welcome").hidden = byId("results").hidden = true;
  for (const panel of [tree, object, map]) panel.clear();
  bytes.open(session);
  try {
    await tree.load(session);
    if (!tree.choosePath(queue.shown?.checked?.report.findings[0]?.path ?? firstPath, true)) {
      tree.choosePath("/", true);
    }
  } catch (error) {
    fill(byId("tree-count"), "not listed");
    object.clear(Object(error).message);
  }
}

/** @param {import("./queue.js").Item} item */
function showReport(item) {
  const { checked, failure } = item;
  showBanner(item, deep.checked);
  byId("inventory-panel").hidden = !checked || !isHdf5(checked);
  byId("findings-panel").inert = !checked;
  if (failure) byId("results").hidden = true;
  if (!checked) return;
  byId("results").hidden = !isHdf5(checked);
  showInventory(checked, (path) => {
    tree.choosePath(path);
    byId("results").scrollIntoView({ block: "nearest" });
  });
  object.setCosts(checked.costs);
  map.show(checked, deep.checked);
  const hadPick = hasPick;
  showFindings(checked.report, !hadPick, (finding) => {
    pick(finding, finding.severity);
    if (finding.path !== null) tree.choosePath(finding.path, true);
  });
  if (!hasPick) pick(map.regionAt(0));
  hasPick = hadPick;
}

/** @type {(origins: import("./messages.js").Origin[], path?: string) => void} */
function examine(origins, path = "/") {
  firstPath = path;
  if (origins.length > 0) queue.replace(origins);
}

/** @param {boolean} isDamaged */
async function tryExample(isDamaged) {
  const content = new Uint8Array(await (await fetch(EXAMPLE.name)).arrayBuffer());
  const text = new TextDecoder("latin1").decode(content);
  if (isDamaged) content[text.lastIndexOf(EXAMPLE.signature) + 2] ^= 0x1d;
  const name = isDamaged ? `damaged-${EXAMPLE.name}` : EXAMPLE.name;
  examine([new File([content], name)], EXAMPLE.path);
}

byId("example").addEventListener("click", () => tryExample(false));
byId("damaged-example").addEventListener("click", () => tryExample(true));
chooser.addEventListener("change", () => {
  examine([...(chooser.files ?? [])]);
  // Else choosing the same file again, after it changed, would do nothing.
  chooser.value = "";
});
byId("url-form").addEventListener("submit", (event) => {
  event.preventDefault();
  const url = byId("url", HTMLInputElement).value.trim();
  examine([url.includes("://") ? url : `https://${url}`]);
});
for (const setting of [policy, deep]) setting.addEventListener("change", () => queue.restart());
byId("deepen").addEventListener("click", () => {
  deep.focus();
  deep.click();
});
addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  examine([...(event.dataTransfer?.files ?? [])]);
});
