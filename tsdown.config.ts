import { defineConfig } from "tsdown";
import { groups } from "./scripts/build/chunks.ts";
import { lazyBuiltins, licences, priceList } from "./scripts/build/plugins.ts";

// Libraries in devDependencies are bundled, each into the chunk that first needs it.
const runtime = defineConfig({
  entry: {
    index: "src/index.ts",
    core: "src/core.ts",
    adapters: "src/adapters.ts",
    testing: "src/testing/index.ts",
    cli: "src/cli/main.ts",
    pi: "src/pi/extension.ts",
    // When a worker starts, the first of these bundles the second for Temporal's own sandbox.
    "temporal-bundler": "src/cluster/temporal-bundler.ts",
    "temporal-workflow": "src/cluster/temporal-workflow.ts",
    review: "examples/sdk-reviewer/main.ts",
  },
  platform: "node",
  fixedExtension: false,
  dts: true,
  // A library's ES build can be cut down to what is used.
  inputOptions: { resolve: { mainFields: ["module", "main"] } },
  // Bundled, zod loads in a fraction of the time. The installed copy serves the types.
  deps: { onlyBundle: false, alwaysBundle: ["zod"], dts: { neverBundle: ["zod"] } },
  outputOptions: { codeSplitting: { groups }, comments: { jsdoc: false } },
  plugins: [priceList, lazyBuiltins, licences("dist/THIRD-PARTY-LICENSES.txt", ["@pydantic/genai-prices"])],
});

// The dashboard's page is one script, and the files of `public` as they are.
const page = defineConfig({
  entry: { "dashboard/main": "src/dashboard/client/main.tsx" },
  tsconfig: "src/dashboard/client/tsconfig.json",
  platform: "browser",
  target: "es2023",
  fixedExtension: false,
  dts: false,
  minify: true,
  deps: { onlyBundle: false },
  copy: ({ outDir }) => [{ from: "src/dashboard/client/public/*", to: `${outDir}/dashboard` }],
  plugins: [licences("dist/dashboard/THIRD-PARTY-LICENSES.txt")],
});

export default [runtime, page];
