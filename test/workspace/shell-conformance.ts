import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { sha256 } from "../../src/base/text.ts";
import { scratch } from "../support/scratch.ts";
import { eventually, killable, shellIn, sleeper } from "./commands.ts";

/** What holds for a command wherever it runs. */
export function shellConformance(placement, options = {}) {
  const open = (more = {}) => shellIn(scratch(), placement, { ...options, ...more });
  // With job control on, the second one leaves the process group, which only Linux can follow.
  const pair = (line) => `${line} & ${process.platform === "linux" ? "set -m;" : ""} ${line} &`;

  test("gives the exit code and both streams, which can be opened by name", async () => {
    const result = await open()("echo out >/dev/stdout; echo err >/dev/stderr; cat; exit 3");
    expect(result).toMatchObject({ exitCode: 3, timedOut: false, stdout: "out\n", stderr: "err\n" });
    expect(result.output.split("\n").sort()).toEqual(["", "err", "out"]);
    expect(result.denial).toBeUndefined();
  });

  test("passes variables and 1 MB of input byte for byte", async () => {
    const VALUE = "a 'b' \"c\" $(touch x) `d` \\ ! é😀\n\n";
    const stdin = "é\0\r\n".repeat(250_000);
    const hash = `node -p 'crypto.createHash("sha256").update(fs.readFileSync(0)).digest("hex")'`;
    const run = open({ sandbox: { read: [process.execPath] } });
    const result = await run(`printf %s "$VALUE"; ${hash}`, { env: { VALUE }, stdin });
    expect(result.output).toBe(`${VALUE}${sha256(stdin)}\n`);
  });

  test("keeps provider keys from the command, and masks them in its output", async () => {
    const key = "dummy-provider-key";
    const run = open({
      secrets: [key],
      env: { KEY: key, URL: `https://${key}@a.invalid` },
      sandbox: { env: ["KEY", "URL"] },
    });
    const result = await run(`echo "[$KEY$URL$GIVEN]"; printf dummy-prov; sleep 0.02; echo ider-key`, {
      env: { GIVEN: key },
    });
    expect(result.output).toBe("[]\n[redacted]\n");
  });

  test("ends background processes with the command, and does not wait for their pipes", async () => {
    const { line, count } = sleeper();
    expect(await open()(`${pair(line)} sleep 0.05; echo done`)).toMatchObject({ exitCode: 0, stdout: "done\n" });
    expect(count()).toBe(0);
  });

  test("ends every process at the time-out", async () => {
    const { line, count } = sleeper();
    expect(await open()(`trap '' TERM; ${pair(line)} wait`, { timeoutMs: 200 })).toMatchObject({
      timedOut: true,
      exitCode: 137,
    });
    expect(count()).toBe(0);
  });

  test("ends every process on a cancel, and rejects with its reason", async () => {
    const { line, count, reaches } = sleeper();
    const controller = new AbortController();
    const running = open()(`${pair(line)} wait`, { signal: controller.signal });
    await reaches(2);
    controller.abort(new Error("enough"));
    await expect(running).rejects.toThrow("enough");
    expect(count()).toBe(0);
  });

  test("leaves no process and no file when Vera is killed", async () => {
    const [root, TMPDIR] = [scratch({ file: "" }), scratch()];
    const { line, reaches } = sleeper();
    const vera = killable({ root, ...options }, { line: `${pair(line)} wait`, placement }, { TMPDIR });
    await reaches(2);
    await vera.kill();
    await reaches(0);
    await eventually(() => expect([...readdirSync(root), ...readdirSync(TMPDIR)]).toEqual(["file"]));
  });
}
