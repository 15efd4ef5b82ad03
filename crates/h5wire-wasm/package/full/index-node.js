export * from "./node.js";
export * from "./open.js";
