import { strictEqual } from "node:assert";
import { test } from "node:test";
import { settingsFor } from "../src/settings.mjs";

test("a tenant's sender is its own", () => {
  strictEqual(settingsFor({ overrides: { mail: { from: "a@example.com" } } }).mail.from, "a@example.com");
  strictEqual(settingsFor({}).mail.from, "no-reply@example.com");
});
