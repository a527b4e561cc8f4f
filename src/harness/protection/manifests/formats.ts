import { basename } from "node:path";
import type { Format } from "./format.ts";

/** Loads the format of a file that is protected only in part. */
export function formatOf(path: string): (() => Promise<Format>) | undefined {
  if (path.endsWith(".rs")) return async () => (await import("./rust.ts")).rustSource;
  switch (basename(path)) {
    case "package.json":
      return async () => (await import("./package-json.ts")).packageJson;
    case "pyproject.toml":
      return async () => (await import("./toml.ts")).pyproject;
    case "Cargo.toml":
      return async () => (await import("./toml.ts")).cargoManifest;
    case "setup.cfg":
      return async () => (await import("./setup-cfg.ts")).setupCfg;
    case "pom.xml":
      return async () => (await import("./pom.ts")).pom;
    case "build.gradle":
    case "build.gradle.kts":
      return async () => (await import("./gradle.ts")).gradleBuild;
    default:
      return undefined;
  }
}
