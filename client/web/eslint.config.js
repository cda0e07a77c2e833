import js from "@eslint/js";
import typescript from "typescript-eslint";

export default typescript.config(
  { ignores: ["gen", "test-results"] },
  js.configs.recommended,
  typescript.configs.recommended,
  {
    files: ["src/**"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      // Users' text stays text.
      "no-restricted-syntax": [
        "error",
        ":matches(Identifier, JSXIdentifier)[name=/^(dangerouslySet|insertAdjacent)?(inner|Inner|outer)?HTML$/]",
      ],
    },
  },
);
