import { keyed } from "./keyed.ts";

export const packageJson = keyed(
  {
    parse: JSON.parse,
    print: (data, like) => `${JSON.stringify(data, null, /^[ \t]+/m.exec(like)?.[0] ?? 2)}\n`,
  },
  [
    ...["scripts", "config", "workspaces", "wireit", "nx", "babel"],
    ...["jest", "vitest", "mocha", "ava", "tap", "jasmine", "c8", "nyc", "tsd"],
    ...["eslintConfig", "eslintIgnore", "prettier", "stylelint", "xo", "standard", "knip"],
  ],
);
