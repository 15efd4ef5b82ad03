export * from "./h5wire.js";
export * from "./open.js";
