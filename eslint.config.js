import js from "@eslint/js";
import globals from "globals";

const parsesMarkup = ["innerHTML", "outerHTML", "insertAdjacentHTML"];
// The server joins the modules into one page, and knows only the plain forms.
const unlinkable = [
  "ImportDefaultSpecifier",
  "ImportNamespaceSpecifier",
  "ImportExpression",
  "ExportDefaultDeclaration",
  "ExportAllDeclaration",
  "ExportSpecifier",
  "ExportNamedDeclaration > VariableDeclaration[kind!='const']",
];

export default [
  { ignores: ["*", "!viewer", "!src"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: ["error", "smart"],
      "no-var": "error",
      "prefer-const": "error",
      "no-eval": "error",
      // The window has these too, which would hide a missing import or variable.
      "no-restricted-globals": ["error", "toolbar", "name", "status", "open", "close", "top"],
      "no-restricted-properties": [
        "error",
        ...parsesMarkup.map((property) => ({ property, message: "Build elements with h()." })),
      ],
      "no-restricted-syntax": [
        "error",
        ...unlinkable.map((selector) => ({
          selector,
          message: "Use `import { name } from` and `export function` or `export const`.",
        })),
      ],
    },
  },
];
