import { createHmac, randomBytes, randomUUID } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { codeOf } from "../base/errors.ts";
import { storageFailure } from "./durable-files.ts";

/** Signs with the key in `file`, which is made on first use. */
export function signer(file: string): (text: string) => string {
  let key: Buffer | undefined;
  return (text) => {
    key ??= readKey(file);
    return createHmac("sha256", key).update(text).digest("base64url");
  };
}

function readKey(file: string): Buffer {
  try {
    if (!existsSync(file)) createKey(file);
    return readFileSync(file);
  } catch (error) {
    throw storageFailure(file, error);
  }
}

/** Of two processes that both find no key, both end up with the first one's. */
function createKey(file: string): void {
  const draft = `${file}.${randomUUID()}.tmp`;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  try {
    writeFileSync(draft, randomBytes(32), { mode: 0o600, flush: true });
    linkSync(draft, file);
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  } finally {
    rmSync(draft, { force: true });
  }
}
