/** What the page and its workers tell each other. No message is slow for the page to receive. */

import type { Attribute, Dataset, Header, Values } from "./h5wire/index.js";
import type { CheckOptions, Entry, Report } from "./h5wire/index.js";

/** A chosen file, or a URL that was typed. */
export type Origin = File | string;

/** The byte map's regions and the gaps between them, a column for each field. */
export interface Regions {
  offsets: Float64Array;
  sizes: Float64Array;
  /** Indexes into `structureNames`. The name of a gap is empty. */
  structures: Uint8Array;
  structureNames: string[];
  /** `NaN` where no object owns the region. */
  objects: Float64Array;
}

export interface Checked {
  /** Without the byte map. The inventory's lists are cut short, and datasets come dearest first. */
  report: Report;
  /** The length of each list of the inventory before it was cut. */
  counts: Record<string, number>;
  /** The other files that it names: the first few, and how many there are. */
  others: { names: string[]; count: number };
  regions: Regions;
  /** Of every dataset. */
  costs: { addresses: Float64Array; stored: Float64Array; load: Float64Array };
  /** The whole report, as the program prints it. */
  json: Blob;
  seconds: number;
}

/** What a worker does. A worker serves one file, which `load` comes first to name. */
export interface Calls {
  /** Gives the size of the file. */
  load(origin: Origin): number;
  check(name: string, options: CheckOptions): Checked;
  /** Gives the number of rows, which `rows` then hands out. */
  list(): { count: number; truncated: boolean };
  rows(first: number): Entry[];
  bytes(offset: number, length: number): Uint8Array;
  dataset(
    address: number,
  ): Pick<Dataset, "shape" | "datatype" | "layout" | "chunkShape" | "filters">;
  /** The first attributes, each with its first values. */
  attributes(address: number): { count: number; first: Attribute[]; loss?: string };
  /** With its first messages, and the number of all. */
  header(address: number): { count: number; header: Header };
  /** With the number of parts that are lost, and were filled in. */
  read(address: number, slices: string, field: string | undefined): Values & { lost: number };
}

export type Reply =
  { id: number; result: unknown } | { id: number; error: string } | { bytesRead: number };
