/** Draws the byte map: the file runs along rows, and each pixel shows the shares of its bytes. */

export const ROWS = 8;

/** A class for the colour, a title, and the structures that belong. The first match wins. */
export const FAMILIES = /** @type {const} */ ([
  ["data", "Data", /^contiguous data|^data chunk/],
  ["heaps", "Heaps", /heap/],
  ["indexes", "Indexes", /B-tree|array|symbol table|shared message/],
  ["headers", "Object headers", /^object header|^header /],
  ["free", "Free space", /^free/],
  ["file", "File header", /./],
  ["unused", "Not reached", /^$/],
]);
const UNUSED = FAMILIES.length - 1;

/**
 * The bytes of each family in each of `bins` equal parts of the file.
 * @param {import("./messages.js").Regions} regions
 * @param {number} fileSize
 * @param {number} bins
 * @returns {Float64Array[]}
 */
export function shares({ offsets, sizes, structures, structureNames }, fileSize, bins) {
  const families = structureNames.map((name) => FAMILIES.findIndex((of) => of[2].test(name)));
  const width = fileSize / bins;
  const bytes = FAMILIES.map(() => new Float64Array(bins));
  bytes[UNUSED].fill(width);
  for (let index = 0; index < offsets.length; index++) {
    const start = offsets[index];
    const end = start + sizes[index];
    for (let bin = Math.floor(start / width); bin < bins && bin * width < end; bin++) {
      const part = Math.min(end, (bin + 1) * width) - Math.max(start, bin * width);
      bytes[families[structures[index]]][bin] += part;
      bytes[UNUSED][bin] -= part;
    }
  }
  return bytes;
}

export class Picture {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {number} fileSize
   */
  constructor(canvas, fileSize) {
    this.canvas = canvas;
    this.fileSize = fileSize;
    this.pen = /** @type {CanvasRenderingContext2D} */ (
      canvas.getContext("2d", { willReadFrequently: true })
    );
    canvas.width = Math.max(Math.round(canvas.clientWidth * devicePixelRatio), 1);
    canvas.height = Math.max(Math.round(canvas.clientHeight * devicePixelRatio), ROWS);
    this.pitch = Math.floor(canvas.height / ROWS);
    this.margin = Math.round(2 * devicePixelRatio);
  }

  /**
   * @param {import("./messages.js").Regions} regions
   * @param {string[]} colours One for each family.
   */
  paint(regions, colours) {
    const { canvas, pen, pitch, margin, fileSize } = this;
    const [bins, height] = [canvas.width * ROWS, pitch - 2 * margin];
    const bytes = shares(regions, fileSize, bins);
    pen.fillStyle = colours[UNUSED];
    for (let row = 0; row < ROWS; row++)
      pen.fillRect(0, row * pitch + margin, canvas.width, height);
    // Small shares are rounded up and go first, so that metadata shows among gigabytes of data.
    const used = new Uint16Array(bins);
    for (let family = UNUSED - 1; family >= 0; family--) {
      pen.fillStyle = colours[family];
      bytes[family].forEach((amount, bin) => {
        if (!(amount > 0)) return;
        const share = Math.round((amount * bins * height) / fileSize);
        const part = Math.min(Math.max(share, 2), height - used[bin]);
        const top = Math.floor(bin / canvas.width) * pitch + margin;
        pen.fillRect(bin % canvas.width, top + used[bin], 1, part);
        used[bin] += part;
      });
    }
    // A gap tells neighbours of one colour apart, where there is room for it.
    regions.sizes.forEach((size, index) => {
      if (size * bins < 2 * margin * fileSize) return;
      const [{ x, y }] = this.#pieces(regions.offsets[index], 1);
      pen.clearRect(x, y, 1, pitch);
    });
  }

  /**
   * A tick across the row at `offset`.
   * @param {number} offset
   * @param {string} colour
   */
  tick(offset, colour) {
    const [{ x, y }] = this.#pieces(offset, 1);
    this.pen.fillStyle = colour;
    this.pen.fillRect(Math.min(x, this.canvas.width - this.margin), y, this.margin, this.pitch);
  }

  /**
   * @param {{ offset: number, size: number }} range
   * @param {string} colour
   */
  outline({ offset, size }, colour) {
    const { pen, pitch, margin } = this;
    Object.assign(pen, { strokeStyle: colour, lineWidth: 2 * devicePixelRatio });
    for (const { x, y, width } of this.#pieces(offset, size)) {
      pen.strokeRect(x, y + margin - 1, Math.max(width, margin + 2), pitch - 2 * margin + 2);
    }
  }

  /** @param {MouseEvent} event */
  offsetAt({ offsetX, offsetY }) {
    const { clientWidth, clientHeight } = this.canvas;
    const row = Math.min(Math.floor((offsetY / clientHeight) * ROWS), ROWS - 1);
    return ((row + offsetX / clientWidth) / ROWS) * this.fileSize;
  }

  /**
   * A range's part of each row that it touches. One past the file's end is put at that end.
   * @param {number} offset
   * @param {number} size
   */
  #pieces(offset, size) {
    const { width } = this.canvas;
    const [start, end] = [offset, offset + size].map((byte) =>
      Math.min(Math.floor((byte / (this.fileSize || 1)) * width * ROWS), width * ROWS - 1),
    );
    const pieces = [];
    for (let row = Math.floor(start / width); row * width <= end; row++) {
      const x = Math.max(start - row * width, 0);
      pieces.push({ x, y: row * this.pitch, width: Math.min(end - row * width, width) - x });
    }
    return pieces;
  }
}
