import { ok, strictEqual } from "node:assert";
import { test } from "node:test";
import { compareVersions, newest } from "../src/versions.mjs";

test("parts are numbers", () => {
  ok(compareVersions("1.9.0", "1.10.0") < 0);
  strictEqual(newest(["1.10.0", "1.9.0", "1.2.3"]), "1.10.0");
});
