import license from "rollup-plugin-license";
import { defineConfig } from "tsdown";

// Libraries in devDependencies are bundled, each into the chunk that first needs it.
export default defineConfig({
  entry: {
    index: "src/index.ts",
    core: "src/core.ts",
    adapters: "src/adapters.ts",
    testing: "src/testing/index.ts",
    cli: "src/cli/main.ts",
    pi: "src/pi/extension.ts",
    review: "examples/sdk-reviewer/main.ts",
  },
  platform: "node",
  target: "node20.19",
  fixedExtension: false,
  dts: true,
  // Bundled, zod loads in a fraction of the time. The installed copy serves the types.
  deps: { onlyBundle: false, alwaysBundle: ["zod"], dts: { neverBundle: ["zod"] } },
  plugins: [license({ thirdParty: { output: "dist/THIRD-PARTY-LICENSES.txt" } })],
});
