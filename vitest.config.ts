import { defineConfig } from "vitest/config";

// A poll ends as soon as it holds, so a long limit costs nothing and keeps a busy machine from failing it.
const expect = { poll: { timeout: 20_000 } };

export default defineConfig({
  test: {
    // Most tests wait on git or on a command, so no core is kept free.
    maxWorkers: "100%",
    projects: [
      {
        test: {
          name: "unit",
          include: ["test/**/*.test.ts"],
          exclude: ["test/services/**"],
          testTimeout: 60_000,
          expect,
        },
      },
      // These need outside programs, such as bubblewrap and llama-server, or are exhaustive and slow.
      {
        test: {
          name: "services",
          include: ["test/services/**/*.test.ts"],
          testTimeout: 300_000,
          hookTimeout: 600_000,
          expect,
        },
      },
    ],
  },
});
