import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error", "no-var": "error" } },
  { files: ["package/**"], languageOptions: { globals: globals.worker } },
  {
    files: ["*.js", "package/node.js", "tests/**"],
    languageOptions: { globals: globals.nodeBuiltin },
  },
  { files: ["page/worker/*"], languageOptions: { globals: globals.worker } },
  { files: ["page/*", "tests/**"], languageOptions: { globals: globals.browser } },
  {
    // Names from a file must stay text.
    files: ["page/**"],
    rules: {
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
      ],
    },
  },
];
