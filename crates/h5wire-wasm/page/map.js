/** The byte map's panel: the legend, and choosing a structure by pointer or keyboard. */

import { byId, element, fill, number, size } from "./dom.js";
import { FAMILIES, Picture, ROWS, shares } from "./picture.js";

/** @typedef {import("./bytes.js").Range} Range */

export class ByteMap {
  #canvas = byId("map", HTMLCanvasElement);
  #pathOf;
  #onChoose;
  /**
   * @type {{ report: import("./h5wire/index.js").Report, regions: import("./messages.js").Regions,
   *   gap: string } | undefined}
   */
  #file;
  /** @type {{ picture: Picture, image: ImageData } | undefined} */
  #drawn;
  /** @type {Range | undefined} */
  #range;

  /**
   * @param {(address: number) => string | undefined} pathOf
   * @param {(range: Range) => void} onChoose
   */
  constructor(pathOf, onChoose) {
    this.#pathOf = pathOf;
    this.#onChoose = onChoose;
    const canvas = this.#canvas;
    const under = (/** @type {MouseEvent} */ event) => this.#drawn?.picture.offsetAt(event) ?? 0;
    canvas.addEventListener("mousemove", (event) => this.#describe(under(event)));
    canvas.addEventListener("mouseleave", () => this.#describe(this.#range?.offset));
    canvas.addEventListener("click", (event) => this.#choose(this.#indexAt(under(event))));
    canvas.addEventListener("keydown", (event) => this.#press(event));
    new ResizeObserver(() => this.#draw()).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#draw());
  }

  clear() {
    this.#file = this.#drawn = this.#range = undefined;
  }

  /**
   * @param {import("./messages.js").Checked} checked
   * @param {boolean} isDeep
   */
  show({ report, regions }, isDeep) {
    // Only datasets' values lead to some heaps, and a fault hides what lies behind it.
    const isWhole = isDeep && !report.inventory.partial;
    const doubt =
      isDeep || !report.valid
        ? "the check was partial"
        : "only a deep check can tell if it is used";
    this.#file = { report, regions, gap: isWhole ? "unused" : `not reached (${doubt})` };
    const totals = shares(regions, report.file_bytes, 1);
    const entries = FAMILIES.map(([name, title], family) => {
      const words = name === "unused" && isWhole ? "Unused" : title;
      const total = element("span", "muted", size(totals[family][0]));
      const entry = element("li", "", element("span", `swatch ${name}`), `${words} `, total);
      return Object.assign(entry, { hidden: totals[family][0] === 0 });
    });
    const faults = element("li", "", element("span", "swatch finding-mark"), "Findings");
    fill(byId("legend"), ...entries, Object.assign(faults, { hidden: !report.findings.length }));
    this.#canvas.ariaValueMax = String(report.file_bytes);
    this.#draw();
  }

  /**
   * Outlines a range, or none.
   * @param {Range | undefined} range
   */
  point(range) {
    this.#range = range;
    this.#canvas.ariaValueNow = String(range?.offset ?? 0);
    this.#canvas.ariaValueText = this.#describe(range?.offset);
    if (!this.#drawn) return;
    this.#drawn.picture.pen.putImageData(this.#drawn.image, 0, 0);
    if (range) this.#drawn.picture.outline(range, getComputedStyle(this.#canvas).color);
  }

  /** @param {number} offset */
  regionAt(offset) {
    return this.#region(this.#indexAt(offset));
  }

  /**
   * The header of the object at `address`.
   * @param {number} address
   */
  headerOf(address) {
    if (!this.#file) return undefined;
    const { objects, structures, structureNames } = this.#file.regions;
    const header = structureNames.indexOf("object header");
    return this.#region(
      objects.findIndex((object, at) => object === address && structures[at] === header),
    );
  }

  #draw() {
    if (!this.#file || this.#canvas.clientWidth === 0) return;
    const { report, regions } = this.#file;
    const swatches = [...byId("legend").querySelectorAll(".swatch")];
    const colours = swatches.map((swatch) => getComputedStyle(swatch).color);
    const picture = new Picture(this.#canvas, report.file_bytes);
    picture.paint(regions, colours);
    for (const { offset } of report.findings) picture.tick(offset, colours[FAMILIES.length]);
    const image = picture.pen.getImageData(0, 0, this.#canvas.width, this.#canvas.height);
    this.#drawn = { picture, image };
    this.point(this.#range);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const offset = this.#range?.offset ?? 0;
    const [index, row] = [this.#indexAt(offset), (this.#file?.report.file_bytes ?? 0) / ROWS];
    const next = {
      ArrowLeft: index - 1,
      ArrowRight: index + 1,
      ArrowUp: this.#indexAt(offset - row),
      ArrowDown: Math.max(this.#indexAt(offset + row), index + 1),
      Home: 0,
      End: this.#indexAt(Infinity),
    }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    this.#choose(next);
  }

  /** @param {number} index */
  #choose(index) {
    const region = this.#region(index);
    if (region) this.#onChoose(region);
  }

  /** @param {number} index */
  #region(index) {
    const { regions, gap = "" } = this.#file ?? {};
    if (regions?.offsets[index] === undefined) return undefined;
    return {
      offset: regions.offsets[index],
      size: regions.sizes[index],
      structure: regions.structureNames[regions.structures[index]] || gap,
      object_address: regions.objects[index],
    };
  }

  /**
   * The last region that starts at or before `offset`, or else the first.
   * @param {number} offset
   */
  #indexAt(offset) {
    const offsets = this.#file?.regions.offsets ?? [];
    let [low, high] = [0, offsets.length];
    while (high - low > 1) {
      const middle = (low + high) >>> 1;
      if (offsets[middle] <= offset) low = middle;
      else high = middle;
    }
    return low;
  }

  /**
   * Says what is at `offset`.
   * @param {number | undefined} offset
   */
  #describe(offset = NaN) {
    const region = this.regionAt(offset);
    let text = "";
    if (region && offset < region.offset + region.size) {
      // Many objects keep values in one global heap.
      const path = region.structure !== "global heap" && this.#pathOf(region.object_address);
      const place = `${size(region.size)} at byte ${number(region.offset)}`;
      text = `${region.structure}, ${place}${path ? `, of ${path}` : ""}`;
    }
    fill(byId("map-note"), text);
    return text;
  }
}
