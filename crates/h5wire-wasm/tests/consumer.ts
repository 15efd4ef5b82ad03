import { check, init, list, type CheckOptions, type Report, type Source } from "h5wire";
import { open, urlSource, type Value } from "h5wire/full";
import { fileSource } from "h5wire/node";

await init();
const options: CheckOptions = { policy: "untrusted", maxObjects: 10, maxWork: 1n };
const report: Report = check(fileSource("upload.h5"), options);
export const offsets: number[] = report.findings.map((finding) => finding.offset);

const source: Source = { size: 0, read: (_offset, length) => new Uint8Array(length) };
export const shape: number[] | null = list(source).entries[0].shape;

const found = await (await open(await urlSource("https://example.org/run.h5"))).get("run");
export const first: Value = found.kind === "dataset" ? (await found.read("0")).data[0] : null;

// @ts-expect-error: there is no such policy
check(new Uint8Array(), { policy: "strict" });
// @ts-expect-error: a path is not an input
check("upload.h5");
