/** What the page and its worker tell each other. No message is slow for the page to receive. */

import type { CheckOptions, DatasetCost, Entry, Report } from "./types.js";

export interface Job {
  file: File;
  options: CheckOptions;
}

/** The byte map's regions, a column for each field. */
export interface Regions {
  offsets: Float64Array;
  sizes: Float64Array;
  /** Indexes into `structureNames`. */
  structures: Uint8Array;
  structureNames: string[];
  /** `NaN` where no object owns the region. */
  objects: Float64Array;
}

export interface Row extends Entry {
  cost?: DatasetCost;
}

export interface Checked {
  type: "checked";
  /** Without the byte map. The inventory's lists are cut short, and datasets come largest first. */
  report: Report;
  /** The length of each list of the inventory before it was cut. */
  counts: Record<string, number>;
  regions: Regions;
  /** The whole report, as the program prints it. */
  json: Blob;
  seconds: number;
}

export type Reply =
  | { type: "progress"; bytes: number }
  | Checked
  | { type: "rows"; rows: Row[]; isLast: boolean; truncated: boolean }
  | { type: "failed"; message: string };
