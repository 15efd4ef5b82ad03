export * from "./bundled.js";
export * from "./open.js";
