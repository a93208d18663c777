import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build*/"] },
  js.configs.recommended,
  { files: ["src/**/*.js"], languageOptions: { globals: globals.browser } },
  {
    files: ["editors/vscode/src/*.js"],
    ignores: ["**/bridge.js"],
    languageOptions: { sourceType: "commonjs", globals: globals.node },
  },
  { files: ["editors/vscode/src/bridge.js"], languageOptions: { globals: globals.browser } },
  // These run in Node, and hand functions to a browser.
  {
    files: ["tests/**/*.js", "benchmarks/*.js"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
