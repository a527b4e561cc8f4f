import { defineConfig } from "tsdown";

export default defineConfig({
  entry: {
    index: "src/index.ts",
    core: "src/core.ts",
    adapters: "src/adapters.ts",
    testing: "src/testing/index.ts",
    cli: "src/cli/main.ts",
  },
  platform: "node",
  target: "node20.19",
  fixedExtension: false,
  dts: true,
});
