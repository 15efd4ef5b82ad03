/** A file of any size, read a range at a time. */
export interface Source {
  /** The number of bytes. */
  readonly size: number;
  /**
   * Returns exactly the `length` bytes from `offset` on. They are copied at once, so the same
   * buffer may serve every call. What it throws, `check` and `list` throw.
   */
  read(offset: number, length: number): Uint8Array | ArrayBuffer;
  /** Called when a `check` or a `list` ends, however it ends. */
  close?(): void;
}

/** A whole file in memory, or a source. */
export type Input = Uint8Array | ArrayBuffer | Source;

/** A whole number from 0 on. `Infinity` lifts the limit. */
export type Limit = number | bigint;

/** What to check, and what to refuse. A switch or a limit that is left out is the policy's. */
export interface CheckOptions {
  /** `integrity`, the default, refuses nothing that can be checked. `untrusted` is for uploads. */
  policy?: "integrity" | "untrusted";
  /** Also decode every data chunk, and follow the heap references in datasets' values. */
  deep?: boolean;
  /** Put `byte_map` in the report. */
  byteMap?: boolean;
  /** Accept links, storage, virtual sources and references that name another file. */
  allowExternal?: boolean;
  /** Accept filters and link classes that are not part of libhdf5. */
  allowPlugins?: boolean;
  /** The most `load_bytes`. */
  maxLoadBytes?: Limit;
  /** The most `load_bytes` for each byte of the file. */
  maxExpansionRatio?: Limit;
  /** The ratio is not held against `load_bytes` up to this. It is 0 if only the ratio is given. */
  expansionFloor?: Limit;
  /** The most objects. The check stops there. */
  maxObjects?: Limit;
  /** The largest decoded data chunk that the check makes room for. */
  maxDataChunkBytes?: Limit;
  /** The most work, counted in bytes read. The check stops there. */
  maxWork?: Limit;
}

/** What `h5wire check --json` prints. A number past 2^53 is rounded: see `checkJson`. */
export interface Report {
  /** Whether the verdict is `valid`. */
  valid: boolean;
  verdict: Verdict;
  file_bytes: number;
  /** The gravest first. */
  findings: Finding[];
  /** How many more findings there were than a report holds. */
  omitted_findings: number;
  inventory: Inventory;
  /** Present if the option `byteMap` asked for it. */
  byte_map?: ByteMap;
}

/** Later releases may add verdicts, none of them valid. */
export type Verdict = "valid" | "unsupported" | "refused" | "corrupt";

/** All but `warning` decide the verdict. Later releases may add more. */
export type Severity = "warning" | "unsupported" | "refusal" | "error";

/** One thing that is wrong or odd. */
export interface Finding {
  /** A stable name, such as `bad-checksum`. */
  code: string;
  severity: Severity;
  /** The structure at fault, such as `object header`. */
  structure: string;
  /** The first byte at fault. It can lie past the file's end. */
  offset: number;
  /** The number of bytes at fault; 1 where only the start of the field is known. */
  size: number;
  /** The path of the object that the structure belongs to. */
  path: string | null;
  /** What was expected and what was found. */
  message: string;
}

/** What a file reaches for, and what it would cost to load. */
export interface Inventory {
  /** The number of groups, datasets and committed datatypes. */
  objects: number;
  /** The size of all datasets' elements, written or not. */
  declared_bytes: number;
  /** What the datasets' elements take in the file. */
  stored_bytes: number;
  /** What it takes to load it all. */
  load_bytes: number;
  datasets: DatasetCost[];
  external_links: Target[];
  external_storage: Target[];
  /** The file `.` is this one. */
  virtual_sources: Target[];
  external_references: Target[];
  plugin_filters: Plugin[];
  user_links: Plugin[];
}

/** The sizes of one dataset. */
export interface DatasetCost {
  path: string;
  address: number;
  declared_bytes: number;
  stored_bytes: number;
  /** What the stored bytes decode to. */
  decoded_bytes: number;
}

/** Something in another file, which was not opened. */
export interface Target {
  /** The path of the link or object that names it. */
  path: string;
  file: string;
  /** The path in that file, where there is one. */
  target: string | null;
}

/** A filter or a link class that needs code from elsewhere. */
export interface Plugin {
  path: string;
  id: number;
  name: string;
}

/** Which structure owns each range of the file. */
export interface ByteMap {
  /** Disjoint, in file order. What lies between them is unused or unreachable. */
  regions: Region[];
  /** Every metadata checksum: where it is, and the bytes that it covers. */
  checksums: { offset: number; covered_offset: number; covered_size: number }[];
}

/** A structure's place in the file. */
export interface Region {
  offset: number;
  size: number;
  structure: string;
  /** The address of the object that it belongs to. */
  object_address: number | null;
}

export interface ListOptions {
  /** The most links to list; 1,000,000 by default. */
  maxLinks?: Limit;
}

export interface Listing {
  /** The root and every link, depth first, each group sorted by name. */
  entries: Entry[];
  /** Whether `maxLinks`, or the bound on work, left something out. */
  truncated: boolean;
}

/** A link and what it leads to. A field that does not apply is `null`. */
export interface Entry {
  /** Past 1,024 characters, its start is replaced by `…`. */
  path: string;
  /** The last part of the path; empty for the root. */
  name: string;
  /** 0 for the root, 1 for its links, and so on. */
  depth: number;
  /** The kind of object, or of link if that is not a hard link. Later releases may add kinds. */
  kind: "group" | "dataset" | "datatype" | "other" | "unreadable" | "soft" | "external" | "user";
  /** The address of an object's header. */
  address: number | null;
  /** For a further hard link to an object, the path under which its own links are listed. */
  same_as: string | null;
  /** A dataset's dimensions: `[]` is scalar, and `null` a null dataspace. */
  shape: number[] | null;
  /** The type of a dataset's elements, or a committed datatype, in at most 1 KiB of words. */
  datatype: string | null;
  /** The file that an external link names. */
  file: string | null;
  /** The path that a soft or an external link names. */
  target: string | null;
  /** Why the object, or one of a group's links, could not be read. */
  error: { code: string; offset: number; message: string } | null;
}
