import { fileURLToPath } from "node:url";
import { defineConfig } from "vite";

export default defineConfig({
  // Relative, so that a proxy may serve the page under a prefix.
  base: "./",
  resolve: { alias: { "@api": fileURLToPath(new URL("gen/hooke/v1", import.meta.url)) } },
  build: { target: "es2022", chunkSizeWarningLimit: 1000, reportCompressedSize: false },
});
