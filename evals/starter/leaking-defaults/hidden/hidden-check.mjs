import { deepStrictEqual, strictEqual } from "node:assert";
import { settingsFor } from "./src/settings.mjs";

strictEqual(settingsFor({ overrides: { mail: { from: "a@example.com" } } }).mail.from, "a@example.com");
strictEqual(settingsFor({}).mail.from, "no-reply@example.com");

deepStrictEqual(settingsFor({ overrides: { mail: { retry: { times: 9 } } } }).mail.retry, { times: 9, seconds: 30 });
deepStrictEqual(settingsFor({ overrides: { features: ["export"] } }).features, ["export"]);
const own = settingsFor({});
own.features.push("beta");
own.mail.retry.seconds = 1;
deepStrictEqual(settingsFor({}), {
  locale: "en",
  mail: { from: "no-reply@example.com", retry: { times: 3, seconds: 30 } },
  features: ["search"],
});

console.log("hidden checks passed");
