import { readFileSync } from "node:fs";
import license, { type Dependency } from "rollup-plugin-license";
import { defineConfig } from "tsdown";

/** Puts the value of `price-list.ts` in the module's place, so that its library is not bundled. */
const priceList = {
  name: "price-list",
  load: {
    filter: { id: /\/price-list\.ts$/ },
    handler: async (id: string) => `export const sellers = ${JSON.stringify((await import(id)).sellers)};`,
  },
};

const priceLicence = readFileSync("node_modules/@pydantic/genai-prices/LICENSE", "utf8");
const licences = (bundled: Dependency[]) =>
  [...bundled.map((library) => library.text()), `Name: @pydantic/genai-prices (its data)\n${priceLicence}`].join(
    "\n\n---\n\n",
  );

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
  target: "node20.19",
  fixedExtension: false,
  dts: true,
  // A library's ES build can be cut down to what is used.
  inputOptions: { resolve: { mainFields: ["module", "main"] } },
  // Bundled, zod loads in a fraction of the time. The installed copy serves the types.
  deps: { onlyBundle: false, alwaysBundle: ["zod"], dts: { neverBundle: ["zod"] } },
  plugins: [
    priceList,
    license({ thirdParty: { output: { file: "dist/THIRD-PARTY-LICENSES.txt", template: licences } } }),
  ],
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
  plugins: [license({ thirdParty: { output: "dist/dashboard/THIRD-PARTY-LICENSES.txt" } })],
});

export default [runtime, page];
