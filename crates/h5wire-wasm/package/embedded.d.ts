/** The WebAssembly module, gzipped and in base64. The build writes `embedded.js`. */
declare const embedded: string;
export default embedded;
