// The types are in objects.d.ts. This file lets open.js export them.
export {};
