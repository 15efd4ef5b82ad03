/** Draws numbers as a line or a heat map, and says which one the pointer is on. */

import { byId, count, number } from "./dom.js";

/** From low to high. The lightness rises evenly, so the order shows without the hues too. */
const RAMP = [
  [30, 20, 80],
  [45, 90, 150],
  [35, 155, 140],
  [140, 205, 90],
  [250, 235, 110],
];
/** The room for labels, and the width of the colour bar, in pixels. */
const MARGIN = { left: 68, top: 8, bottom: 22, right: 10, bar: 12 };

/** @typedef {import("./slices.js").Axis} Axis */
/** @typedef {{ x: number, y: number, width: number, height: number }} Box */

/** @type {(value: number) => string} */
const label = (value) => {
  const text = String(Number(value.toPrecision(5)));
  return text.length > 8 ? value.toExponential(2) : text;
};

/** @type {(share: number) => number[]} */
function colour(share) {
  const place = share * (RAMP.length - 1);
  const low = Math.min(Math.floor(place), RAMP.length - 2);
  return RAMP[low].map((part, at) => part + (RAMP[low + 1][at] - part) * (place - low));
}

export class Plot {
  #canvas = byId("plot", HTMLCanvasElement);
  /**
   * @type {{ data: ArrayLike<unknown>, values: Float64Array, axes: Axis[], low: number,
   *   high: number, word(value: unknown): string } | undefined}
   */
  #shown;
  /** @type {Box} */
  #box = { x: 0, y: 0, width: 1, height: 1 };

  /** @param {(text: string | undefined) => void} onPoint */
  constructor(onPoint) {
    this.#canvas.addEventListener("pointermove", (event) => onPoint(this.#under(event)));
    this.#canvas.addEventListener("pointerleave", () => onPoint(undefined));
    new ResizeObserver(() => this.#draw()).observe(this.#canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#draw());
  }

  hide() {
    this.#shown = undefined;
    this.#canvas.hidden = true;
  }

  /**
   * Gives the range of the values in words.
   * @param {ArrayLike<unknown>} data
   * @param {Axis[]} axes One for a line, and two for a heat map.
   * @param {(value: unknown) => string} word
   */
  show(data, axes, word) {
    const values = Float64Array.from(data, Number);
    let [lowest, highest, gaps] = [-1, -1, 0];
    values.forEach((value, at) => {
      if (!Number.isFinite(value)) return gaps++;
      if (!(value >= values[lowest])) lowest = at;
      if (!(value <= values[highest])) highest = at;
    });
    this.#shown = {
      data,
      values,
      axes,
      word,
      low: values[lowest] ?? 0,
      high: values[highest] ?? 0,
    };
    this.#canvas.hidden = false;
    this.#draw();
    const range = lowest < 0 ? "" : `From ${word(data[lowest])} to ${word(data[highest])}.`;
    return (this.#canvas.ariaLabel = range + (gaps ? ` ${count(gaps, "value")} not finite.` : ""));
  }

  /** @param {MouseEvent} event */
  #under({ offsetX, offsetY }) {
    if (!this.#shown) return undefined;
    const [{ data, axes, word }, { x, y, width, height }] = [this.#shown, this.#box];
    const shares = [(offsetY - y) / height, (offsetX - x) / width].slice(-axes.length);
    if (shares.some((share) => share < 0 || share >= 1)) return undefined;
    const places = axes.map(({ count }, at) => Math.floor(shares[at] * count));
    const flat = places.reduce((index, place, at) => index * axes[at].count + place, 0);
    const indexes = axes.map(({ start, step }, at) => start + places[at] * step);
    return `[${indexes.join(", ")}] is ${word(data[flat])}`;
  }

  #draw() {
    const canvas = this.#canvas;
    if (!this.#shown || canvas.clientWidth === 0) return;
    const { values, axes, low, high } = this.#shown;
    const { clientWidth, clientHeight } = canvas;
    [canvas.width, canvas.height] = [
      clientWidth * devicePixelRatio,
      clientHeight * devicePixelRatio,
    ];
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    const style = getComputedStyle(canvas);
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { font: `11px ${style.fontFamily}`, fillStyle: style.color });

    const isHeat = axes.length === 2;
    const width =
      clientWidth - MARGIN.left - MARGIN.right - (isHeat ? MARGIN.left + MARGIN.bar : 0);
    const height = clientHeight - MARGIN.top - MARGIN.bottom;
    const box = (this.#box = { x: MARGIN.left, y: MARGIN.top, width, height });
    // Halves, since the whole range of doubles overflows.
    const share = (/** @type {number} */ value) =>
      high > low ? (value / 2 - low / 2) / (high / 2 - low / 2) : 0.5;
    const ends = (/** @type {Axis} */ { start, step, count }) =>
      [start, start + (count - 1) * step].map(number);
    /** @type {(texts: string[], x: number, align: CanvasTextAlign) => void} */
    const labelDown = (texts, x, align) => {
      Object.assign(pen, { textAlign: align, textBaseline: "middle" });
      texts.forEach((text, at) =>
        pen.fillText(text, x, box.y + 4 + (at * (height - 8)) / (texts.length - 1)),
      );
    };
    const scale = [high, high / 2 + low / 2, low].map(label);
    labelDown(isHeat ? ends(axes[0]) : scale, box.x - 6, "right");
    if (isHeat) labelDown(scale, box.x + width + MARGIN.right + MARGIN.bar + 6, "left");
    ends(axes[axes.length - 1]).forEach((text, at) => {
      pen.textAlign = at ? "right" : "left";
      pen.fillText(text, box.x + at * width, box.y + height + MARGIN.bottom / 2);
    });

    pen.strokeStyle = style.borderColor;
    pen.strokeRect(box.x - 0.5, box.y - 0.5, width + 1, height + 1);
    pen.strokeStyle = style.caretColor;
    if (isHeat) heat(pen, box, values, axes, share);
    else line(pen, box, values, share);
  }
}

/**
 * Each column of pixels spans the least and the greatest of its values, so no spike is lost.
 * @type {(pen: CanvasRenderingContext2D, box: Box, values: Float64Array, share: (value: number) => number) => void}
 */
function line(pen, { x, y, width, height }, values, share) {
  const columns = Math.min(values.length, Math.ceil(width));
  Object.assign(pen, { lineWidth: 1.5, lineJoin: "round", lineCap: "round" });
  pen.beginPath();
  for (let column = 0, isDown = false; column < columns; column++) {
    const [from, to] = [column, column + 1].map((at) => Math.floor((at * values.length) / columns));
    const finite = values.subarray(from, to).filter(Number.isFinite);
    const left = x + ((column + 0.5) * width) / columns;
    for (const choose of finite.length ? [Math.min, Math.max] : []) {
      const top = y + 4 + (1 - share(finite.reduce((a, b) => choose(a, b)))) * (height - 8);
      if (!isDown) pen.moveTo(left - 0.1, top);
      pen.lineTo(left, top);
      isDown = true;
    }
    isDown &&= finite.length > 0;
  }
  pen.stroke();
}

/**
 * @type {(pen: CanvasRenderingContext2D, box: Box, values: Float64Array, axes: Axis[], share: (value: number) => number) => void}
 */
function heat(pen, { x, y, width, height }, values, [rows, columns], share) {
  const [across, down] = [width, height].map((side) =>
    Math.max(Math.round(side * devicePixelRatio), 1),
  );
  const image = pen.createImageData(across, down);
  const palette = Array.from({ length: 256 }, (_, level) => [...colour(level / 255), 255]);
  for (let top = 0; top < down; top++) {
    const row = Math.floor((top * rows.count) / down) * columns.count;
    for (let left = 0; left < across; left++) {
      const value = values[row + Math.floor((left * columns.count) / across)];
      if (!Number.isFinite(value)) continue;
      image.data.set(palette[Math.round(share(value) * 255)], (top * across + left) * 4);
    }
  }
  pen.putImageData(image, x * devicePixelRatio, y * devicePixelRatio);
  const bar = pen.createLinearGradient(0, y + height, 0, y);
  RAMP.forEach((parts, at) => bar.addColorStop(at / (RAMP.length - 1), `rgb(${parts.join(" ")})`));
  pen.fillStyle = bar;
  pen.fillRect(x + width + MARGIN.right, y, MARGIN.bar, height);
}
