const typescript = require("typescript-eslint");

module.exports = typescript.config(
  {
    files: ["**/*.js", "**/*.cjs"],
    extends: [require("@eslint/js").configs.recommended],
    // tsc knows which names a browser or Node defines.
    rules: { "no-undef": "off" },
  },
  {
    // AssemblyScript has TypeScript's syntax but its own types, which asc checks.
    files: ["**/*.ts"],
    extends: [typescript.configs.strict, typescript.configs.stylistic],
    rules: {
      "@typescript-eslint/explicit-function-return-type": "error",
      "@typescript-eslint/no-unused-vars": ["error", { argsIgnorePattern: "^_" }],
      // AssemblyScript needs a type on each field and parameter, and has no iterators.
      "@typescript-eslint/no-inferrable-types": "off",
      "@typescript-eslint/prefer-for-of": "off",
    },
  },
  // TypeScript's parser refuses the decorator that declares an import. asc checks this file.
  { ignores: ["**/host.ts"] },
);
