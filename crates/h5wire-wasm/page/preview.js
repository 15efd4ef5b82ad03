/** A slice of a dataset, as a table, a line or a heat map. */

import { byId, count, element, fill, number, sentence, tableRow } from "./dom.js";
import { Plot } from "./plot.js";
import { Latest } from "./session.js";
import { TABLE_COLUMNS, TABLE_ROWS, axesOf, firstSlice, neighbour } from "./slices.js";
import { isSingle, spell } from "./words.js";

const MAX_CELL_TEXT = 200;
/** A table shows so few values better than a plot does. */
const FEW = 16;

/** @typedef {ReturnType<import("./messages.js").Calls["dataset"]>} Dataset */
/** @typedef {ReturnType<import("./messages.js").Calls["read"]>} Values */
/** @typedef {import("./slices.js").Axis} Axis */

export class Preview {
  #slice = byId("slice", HTMLInputElement);
  #field = byId("field", HTMLSelectElement);
  #form = byId("form", HTMLSelectElement);
  #plot = new Plot((text) => fill(byId("data-note"), text ?? this.#note));
  #latest = new Latest();
  /** @type {{ dataset: Dataset, read(slices: string, field?: string): Promise<Values> } | undefined} */
  #source;
  /** @type {{ data: Values["data"], axes: Axis[] } | undefined} */
  #shown;
  /** @type {number[]} How far ‹ and › move each dimension. */
  #spans = [];
  #isAsked = false;
  /** Whether the user chose the form, for this dataset. */
  #hasForm = false;
  #note = "";

  constructor() {
    byId("slice-form").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#read();
    });
    this.#field.addEventListener("change", () => this.#read());
    this.#form.addEventListener("change", () => {
      this.#hasForm = true;
      this.#draw();
    });
    byId("previous").addEventListener("click", () => this.#move(-1));
    byId("next").addEventListener("click", () => this.#move(1));
  }

  clear() {
    this.#latest.cancel();
    this.#source = undefined;
    this.#isAsked = this.#hasForm = false;
    this.#slice.value = "";
    byId("slice-form").inert = this.#field.hidden = true;
    this.#say(element("p", "muted", "Reading…"));
  }

  /** @param {string} message */
  fail(message) {
    this.#say(element("p", "fault", sentence(message)));
  }

  /**
   * @param {Dataset} dataset
   * @param {(slices: string, field?: string) => Promise<Values>} read
   */
  open(dataset, read) {
    const { shape, datatype } = dataset;
    this.#source = { dataset, read };
    this.#slice.value = firstSlice(shape ?? [], ["integer", "float"].includes(datatype.class));
    const members = datatype.class === "compound" ? (datatype.members ?? []) : [];
    const names = ["All members", ...members.map(({ name }) => name)];
    fill(this.#field, ...names.map((name) => element("option", "", name)));
    this.#field.hidden = members.length === 0;
    byId("slice-form").inert = false;
    if (!byId("data").hidden) this.wake();
  }

  /** Data is read only once its tab is shown. */
  wake() {
    if (!this.#isAsked) this.#read();
  }

  /** @param {HTMLElement} message */
  #say(message) {
    this.#shown = undefined;
    this.#plot.hide();
    byId("table").hidden = false;
    fill(byId("table"), message);
    fill(byId("data-note"));
    fill(byId("data-loss"));
  }

  /** @param {-1 | 1} direction */
  #move(direction) {
    const slice = this.#shown && neighbour(this.#shown.axes, direction, this.#spans);
    if (slice === undefined) return;
    this.#slice.value = slice;
    this.#read(true);
  }

  #read(keepsSpans = false) {
    if (!this.#source) return;
    const [{ dataset, read }, text] = [this.#source, this.#slice.value];
    const field = dataset.datatype.members?.[this.#field.selectedIndex - 1]?.name;
    this.#isAsked = true;
    fill(byId("data-note"), "Reading…");
    const show = (/** @type {Values} */ { shape, data, lost }) => {
      fill(
        byId("data-loss"),
        lost ? "Some data is lost or damaged, and shows as the fill value." : "",
      );
      const axes = axesOf(text, dataset.shape ?? [], shape);
      if (!keepsSpans) this.#spans = axes.map(({ count, step }) => count * step);
      byId("previous").ariaDisabled = String(!neighbour(axes, -1, this.#spans));
      byId("next").ariaDisabled = String(!neighbour(axes, 1, this.#spans));
      this.#shown = { data, axes };
      this.#draw();
    };
    this.#latest.take(read(text, field), show, (message) => this.fail(message));
  }

  #draw() {
    if (!this.#shown || !this.#source) return;
    const [{ data, axes }, { datatype }] = [this.#shown, this.#source.dataset];
    if (data.length === 0) return this.#say(element("p", "muted", "There are no values."));
    const long = axes.filter(({ count }) => count > 1);
    const isNumeric = !Array.isArray(data) || data.every((value) => typeof value === "boolean");
    const fits = {
      table: true,
      line: isNumeric && long.length === 1,
      heat: isNumeric && long.length === 2,
    };
    for (const option of this.#form.options) option.disabled = !Reflect.get(fits, option.value);
    if (!this.#hasForm || this.#form.selectedOptions[0].disabled) {
      const plot = fits.line ? "line" : fits.heat && "heat";
      this.#form.value = (data.length > FEW && plot) || "table";
    }

    const all = axes.reduce((product, { size }) => product * size, 1);
    const word = (/** @type {unknown} */ value) => spell(value, isSingle(datatype), MAX_CELL_TEXT);
    this.#note =
      data.length < all
        ? `${number(data.length)} of ${count(all, "value")}.`
        : `${count(all, "value")}.`;
    const isTable = this.#form.value === "table";
    byId("table").hidden = !isTable;
    if (isTable) {
      this.#plot.hide();
      const isRecords = datatype.class === "compound" && this.#field.selectedIndex === 0;
      const names = isRecords ? datatype.members?.map(({ name }) => name) : undefined;
      const { table, cells } = tabulate(data, axes, names, word);
      if (cells < data.length)
        this.#note += ` The table has room for ${number(cells)}: narrow the slice for others.`;
      fill(byId("table"), table);
    } else {
      this.#note += ` ${this.#plot.show(data, long, word)}`;
    }
    fill(byId("data-note"), this.#note);
  }
}

/**
 * The last dimension runs across, unless it is the only one or the elements are records.
 * @param {Values["data"]} data
 * @param {Axis[]} axes
 * @param {string[] | undefined} members
 * @param {(value: unknown) => string} word
 */
function tabulate(data, axes, members, word) {
  const down = axes.filter(({ isIndex }) => !isIndex);
  const across = down.length > 1 && !members ? down.pop() : undefined;
  const width = across?.count ?? 1;
  const [height, shownWidth] = [
    Math.min(data.length / width, TABLE_ROWS),
    Math.min(width, TABLE_COLUMNS),
  ];
  const columns = [...Array(shownWidth).keys()];
  const names = members?.slice(0, TABLE_COLUMNS);
  const heads =
    names ?? columns.map((at) => (across ? String(across.start + at * across.step) : "Value"));
  const rows = Array.from({ length: height }, (_, row) => {
    let rest = row;
    const indexes = down.toReversed().map(({ start, step, count }) => {
      const index = start + (rest % count) * step;
      rest = Math.floor(rest / count);
      return index;
    });
    const values =
      names?.map((name) => Object(data[row])[name]) ?? columns.map((at) => data[row * width + at]);
    const line = tableRow("td", values.map(word));
    line.prepend(element("th", "", indexes.reverse().join(", ")));
    return line;
  });
  const className = Array.isArray(data) ? "values" : "values numbers";
  return {
    table: element("table", className, tableRow("th", ["", ...heads]), ...rows),
    cells: height * shownWidth,
  };
}
