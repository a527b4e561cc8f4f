import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { openWorkspace } from "../../src/workspace/workspace.ts";
import { lacks } from "../support/needs.ts";
import { git, repository, scratch, writeFiles } from "../support/scratch.ts";
import { eventually, shellIn, sleeper } from "../workspace/commands.ts";
import { shellConformance } from "../workspace/shell-conformance.ts";

const read = (root, path) => fs.readFileSync(join(root, path), "utf8");
const everything = (root) => fs.readdirSync(root, { recursive: true }).sort();

/** A server outside the sandbox that greets whoever connects. */
async function greeter(...address) {
  const server = createServer((socket) => socket.end("greeting\n")).listen(...address);
  onTestFinished(() => server.close());
  await once(server, "listening");
  return server.address();
}

const missing = ["bwrap", "socat", "rg", "setsid"].some((program) => lacks(program));

describe.skipIf(missing).each(["bubblewrap", "bubblewrap-copy", "sandbox-runtime"])("%s", (backend) => {
  const open = (root, options = {}) => shellIn(root, "sandbox", { backend, ...options });
  const mounts = backend !== "sandbox-runtime";

  describe.each(["sandbox", "view"])("a command in a %s", (placement) => shellConformance(placement, { backend }));

  test("says which sandbox it is", async () => {
    const { kind } = await openWorkspace({ root: scratch(), backend }).shell.sandbox();
    expect(kind).toBe(backend.replace("-copy", ""));
  });

  test("writes the workspace, with a private home and temporary folder", async () => {
    const [root, HOME] = [scratch(), scratch({ diary: "dummy-private" })];
    const run = open(root, { env: { HOME, PATH: `${HOME}:.:${HOME}/bin/..:/usr/bin:/bin` } });
    const result = await run(`echo made >made && touch ~/new "$(mktemp)"`);
    expect(result).toMatchObject({ exitCode: 0, output: "" });
    expect((await run(`cat ~/diary ${HOME}/diary`)).output).not.toContain("dummy-private");
    expect([everything(root), everything(HOME)]).toEqual([["made"], ["diary"]]);
  });

  test("ends a process that left the session and cleared its environment", async () => {
    const { line, reaches } = sleeper();
    const root = scratch();
    const running = open(root)(`env -i setsid ${line} & until [ -e go ]; do sleep 0.01; done`);
    await reaches(1);
    writeFiles(root, { go: "" });
    await running;
    await reaches(0);
  });

  test("opens other folders and variables only by their settings, which a denial names", async () => {
    const [root, other] = [scratch(), scratch({ data: "shared" })];
    const env = { DATABASE_URL: "dummy" };
    const closed = open(root, { env });
    expect((await closed(`cat ${other}/data`)).denial).toContain(`${other}/data. Add it to \`sandbox.read\``);
    expect((await closed(`touch ${other}/new`)).denial).toContain(`${other}. Add it to \`sandbox.write\``);
    expect((await closed("set -u; echo $DATABASE_URL")).denial).toMatch(/DATABASE_URL.*sandbox\.env/);

    const reading = open(root, { env, sandbox: { read: [other], env: ["DATABASE_URL"] } });
    expect((await reading(`cat ${other}/data; echo $DATABASE_URL`)).output).toBe("shareddummy\n");
    expect((await reading(`touch ${other}/new`)).denial).toContain(`${other}/new. Add its folder to \`sandbox.write\``);

    await open(root, { sandbox: { write: [other] } })(`touch ${other}/new`);
    await open(root, { sandbox: { write: [other] } })(`touch ${other}/from-view`, { placement: "view" });
    expect(everything(other)).toEqual(["data", "new"]);
  });

  test.each([
    "cat missing.txt /no/such/file",
    "no-such-program",
    "touch plain; ./plain",
    "echo 'GET /home not found; expected process.env to be undefined'; false",
  ])("gives no hint for the ordinary failure of: %s", async (line) => {
    const result = await open(scratch({ ".env": "" }), { env: { UNUSED: "1" } })(line);
    expect(result.exitCode).not.toBe(0);
    expect(result.denial).toBeUndefined();
  });

  test("reaches its own loopback servers, and outside ones only with the network on", async () => {
    const { port } = await greeter(0, "127.0.0.1");
    const socket = await greeter(join(scratch(), "socket"));
    const run = open(scratch());
    const connect = `socat -u TCP:127.0.0.1:${port} -`;
    expect((await run(connect)).denial).toMatch(/sandbox\.network.*network: true/);
    expect((await run(connect, { network: true })).output).toBe("greeting\n");
    expect((await open(scratch(), { sandbox: { network: true } })(connect)).output).toBe("greeting\n");
    expect((await run(`socat -u UNIX-CONNECT:${socket} -`)).exitCode).not.toBe(0);
    expect((await run("echo 'Error: getaddrinfo EAI_AGAIN'; false")).denial).toContain("has no network");
    const own = `echo own | socat -u - TCP-LISTEN:${port} & socat -u TCP:127.0.0.1:${port},retry=500,interval=0.02 -`;
    expect((await run(own)).stdout).toBe("own\n");
  });

  test("has the resolver's settings and the certificates with the network on", async () => {
    const SSL_CERT_FILE = join(scratch({ "company.crt": "dummy-certificate\n" }), "company.crt");
    const line = 'cmp - /etc/resolv.conf && test -s /etc/ssl/certs/ca-certificates.crt && cat "$SSL_CERT_FILE"';
    const result = await open(scratch(), { env: { SSL_CERT_FILE } })(line, {
      network: true,
      stdin: read("/etc", "resolv.conf"),
    });
    expect(result.output).toBe("dummy-certificate\n");
  });

  test.each(["sandbox", "view"])("masks secret files in a %s, also new ones", async (placement) => {
    const root = scratch({
      ".env": "dummy-secret",
      "a/.ssh/config": "dummy-secret",
      ".env.example": "example",
      target: "dummy-secret",
    });
    fs.symlinkSync("../target", join(root, "a/.env.local"));
    const run = open(root);
    await run("true");
    writeFiles(root, { "a/b/tls.key": "dummy-secret" });
    const result = await run("cat .env a/.ssh/config a/.env.local a/b/tls.key .env.example; echo x >.env; false", {
      placement,
    });
    expect(result.output).toContain("example");
    expect(result.output).not.toContain("dummy-secret");
    expect(result.denial).toContain("sandbox.read");
    expect(read(root, ".env")).toBe("dummy-secret");
    expect((await run("grep -q dummy .env", { placement })).denial).toContain(join(root, ".env"));
    expect((await open(root, { sandbox: { read: [join(root, ".env")] } })("cat .env", { placement })).output).toBe(
      "dummy-secret",
    );
  });

  test("keeps guarded paths as they are, whether or not they exist", async () => {
    const root = scratch({
      ".claude/agents/a.md": "",
      "nested/.git/config": "",
      "my.json": "{}",
      "skills/a": "",
      ".pi/x": "",
    });
    fs.mkdirSync(join(root, ".flow"));
    fs.symlinkSync("../skills", join(root, ".claude/skills"));
    const before = everything(root);
    const run = open(root, { guarded: [join(root, "my.json")] });
    const folders =
      ".git .vera .chimera .flow/challenger .pi/chimeras .agents/skills .claude/agents .claude/skills nested/.git";
    const result = await run(
      `mv .claude moved; rmdir .vera; echo x >my.json; for f in ${folders}; do mkdir -p $f; touch $f/new; done`,
    );
    expect(result.denial).toContain("No setting opens it");
    expect(everything(root)).toEqual(before);
    expect(read(root, "my.json")).toBe("{}");

    await run("rm .claude/skills && mkdir .claude/skills");
    expect(fs.readlinkSync(join(root, ".claude/skills"))).toBe("../skills");
  });

  test("one command's end does not lift another's guards", async () => {
    const root = scratch();
    const waiting = (name, then) => open(root)(`touch ${name}; while [ -e ${name} ]; do sleep 0.01; done; ${then}`);
    const commands = [];
    for (const [name, then] of [
      ["first", "true"],
      ["second", "mkdir -p .vera && touch .vera/config.json"],
    ]) {
      commands.push([name, waiting(name, then)]);
      await eventually(() => expect(fs.existsSync(join(root, name))).toBe(true));
    }
    const codes = [];
    for (const [name, running] of commands) {
      fs.rmSync(join(root, name));
      codes.push((await running).exitCode);
    }
    expect(codes).toEqual([0, 1]);
    expect(everything(root)).toEqual([]);
  });

  test("a view has the ignored files and the history, and changes nothing", async () => {
    const root = repository({ ".gitignore": "node_modules\n", a: "1\n", "-b": "" });
    writeFiles(root, { "node_modules/dep": "dep\n" });
    const line = "cat node_modules/dep; echo 2 >>a; echo 2 >>node_modules/dep; rm ./-b; git status --short; pwd >&2";
    const result = await open(root)(`${line}; echo 3 >>${root}/a`, { placement: "view" });
    expect(result.stdout).toBe("dep\n D -b\n M a\n");
    expect(result.stderr === `${root}\n`).toBe(mounts);
    expect([git(root, "status", "--short"), read(root, "node_modules/dep")]).toEqual(["", "dep\n"]);
  });

  test("git reads a repository and a linked worktree, and cannot commit", async () => {
    const main = repository({ a: "1\n" });
    const linked = join(scratch(), "linked");
    git(main, "worktree", "add", "-q", linked);
    for (const root of [main, linked]) {
      const run = open(root);
      const result = await run("echo 2 >a; git status --short; git diff --numstat; git log --format=%s");
      expect(result.output).toBe(" M a\n1\t1\ta\nStart\n");
      expect((await run("git add a")).denial).toContain("read-only");
    }
  });

  if (!mounts) return;

  test("has no capabilities, and uses an overlay or a copy as asked", async () => {
    const run = open(scratch());
    expect((await run("grep CapEff /proc/self/status")).output).toMatch(/^CapEff:\s+0+\n$/);
    const { output } = await run('grep " $PWD " /proc/self/mountinfo', { placement: "view" });
    expect(output).toMatch(backend === "bubblewrap-copy" ? /\/view / : /\/view | - overlay /);
  });

  test("git works in a subfolder, without the files beside it or the remote's token", async () => {
    const top = repository({ ".gitignore": "*.log\n", "app/a": "1\n", "other/b": "" });
    git(top, "remote", "add", "origin", "https://user:dummy-token@example.invalid/repo");
    const line =
      "echo 2 >a; touch a.log; git status --short; git diff --numstat; git log --format=%s; ls ..; git remote get-url origin";
    expect((await open(join(top, "app"))(line)).output).toBe(
      " M a\n1\t1\tapp/a\nStart\napp\nhttps://example.invalid/repo\n",
    );
  });

  test("a link in the workspace opens nothing, even on PATH", async () => {
    const [root, other] = [scratch(), scratch({ "bin/tool": "dummy-private" })];
    fs.symlinkSync(join(other, "bin"), join(root, "bin"));
    const result = await open(root, { env: { PATH: `${root}/bin:/usr/bin:/bin` } })("cat bin/tool");
    expect(result.output).toContain("No such file");
  });
});

test.skipIf(lacks("setsid"))("with no sandbox, a process that calls setsid still ends with its command", async () => {
  const { line, count } = sleeper();
  await shellIn(
    scratch(),
    "direct",
  )(`setsid sh -c 'touch left; exec ${line}' & until [ -e left ]; do sleep 0.01; done`);
  expect(count()).toBe(0);
});
