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

/** A file whose ranges arrive later, as from a URL. */
export interface AsyncSource {
  /** The number of bytes. */
  readonly size: number;
  /** Gives exactly the `length` bytes from `offset` on. Several calls can be in flight. */
  read(
    offset: number,
    length: number,
  ): Promise<Uint8Array | ArrayBuffer> | Uint8Array | ArrayBuffer;
  /** Called when a `checkAsync` or a `listAsync` ends, however it ends. */
  close?(): void | Promise<void>;
}

/** How an asynchronous source is read. */
export interface FetchOptions {
  /** The most bytes of the file that are kept; 256 MiB by default. */
  maxCacheBytes?: Limit;
  /** The most calls of `read` in flight; 16 by default. */
  maxRequests?: Limit;
}

export interface UrlOptions {
  /** Sent to the URL's own origin, and never through a redirect to another. */
  headers?: Record<string, string> | [string, string][] | Headers;
  /** Ends all requests. */
  signal?: AbortSignal;
  /** The largest file to take whole from a server that ignores ranges; 256 MiB by default. */
  maxDownload?: Limit;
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
  /** Accept these filters, by their registered numbers, even where plugins are refused. */
  allowFilters?: number[];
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
  /** What a file that is not HDF5 is, if that is known: `empty`, `html`, `zip`, `netcdf-3` and so on. */
  other_format?: string;
  /** The gravest first. */
  findings: Finding[];
  /** How many more findings there were than a report holds. */
  omitted_findings: number;
  inventory: Inventory;
  coverage: Coverage;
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
  /** For a refusal, the option that lifts it, in snake case: `max_load_bytes` is `maxLoadBytes`. */
  option?: string;
}

/** How far a dataset's stored data was checked. Only `verified` data is known to be intact. */
export type DataCheck =
  "nothing_stored" | "verified" | "no_checksum" | "not_decoded" | "not_read" | "damaged";

/** A number of datasets, and the bytes that they store in the file. */
export interface Tally {
  datasets: number;
  bytes: number;
}

/** How much of the datasets' data was checked. */
export interface Coverage {
  /** It matches its checksums. */
  verified: Tally;
  /** It is in its place and decodes, but changed values would not show. */
  no_checksum: Tally;
  /** It went through a filter that the check has no codec for. */
  not_decoded: Tally;
  /** It was not looked at: the check was not deep, met a fault or a limit, or it is in another file. */
  not_read: Tally;
  /** It does not decode, or does not match its checksum. */
  damaged: Tally;
  /** Of the last three, those whose references or variable-length values were not all followed. */
  not_followed: Tally;
}

/** What a file reaches for, and what it would cost to load. */
export interface Inventory {
  /** Whether the file may hold more than is listed and counted. */
  partial: boolean;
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
  /** What it takes to load this dataset alone. */
  load_bytes: number;
  data: DataCheck;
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
