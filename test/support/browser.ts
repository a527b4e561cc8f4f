import { chromium } from "playwright-core";
import { which } from "./needs.ts";

/** The Chromium that is installed. Playwright itself keeps it from calling home. */
export const launchChromium = () =>
  chromium.launch({ executablePath: which("chromium"), args: ["--disable-gpu", "--disable-quic"] });
