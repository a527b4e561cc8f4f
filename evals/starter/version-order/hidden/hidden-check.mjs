import { ok, strictEqual } from "node:assert";
import { compareVersions, newest } from "./src/versions.mjs";

ok(compareVersions("1.9.0", "1.10.0") < 0);
strictEqual(newest(["1.10.0", "1.9.0", "1.2.3"]), "1.10.0");

const ascending = ["0.9.12", "2.0.0-1", "2.0.0-beta", "2.0.0-beta.2", "2.0.0-beta.11", "2.0.0-beta.x", "2.0.0-rc-1", "2.0.0", "10.0.0"];
for (const [index, older] of ascending.entries()) {
  for (const newer of ascending.slice(index + 1)) {
    ok(compareVersions(older, newer) < 0 && compareVersions(newer, older) > 0, `${older} comes before ${newer}`);
  }
}
ok(compareVersions("2.0.0+build.5", "2.0.0+build-6") === 0);

console.log("hidden checks passed");
