// The types are in types.d.ts. This file lets h5wire.js export them.
export {};
