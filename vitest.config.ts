import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    projects: [
      { test: { name: "unit", include: ["test/**/*.test.ts"], exclude: ["test/services/**"], testTimeout: 60_000 } },
      // These need outside programs: bubblewrap, toolchains, llama-server.
      {
        test: { name: "services", include: ["test/services/**/*.test.ts"], testTimeout: 300_000, hookTimeout: 600_000 },
      },
    ],
  },
});
