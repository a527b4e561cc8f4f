import { defaults } from "./defaults.mjs";
import { merge } from "./merge.mjs";

export const settingsFor = (tenant) => merge({ ...defaults }, tenant.overrides ?? {});
