import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { judge } from "../../src/agent/gate.ts";
import { postures } from "../../src/agent/policy.ts";
import { openWorkspace } from "../../src/workspace/workspace.ts";
import { scratch } from "../support/scratch.ts";

/** Judges lines. Its shell only reports a sandbox and cannot run anything. */
function gate({ sandbox = "bubblewrap", ...defaults } = {}) {
  const shell = { sandbox: async () => ({ kind: sandbox, detail: "for this test" }) };
  const workspace = { ...openWorkspace({ root: scratch({ ".env": "", "prod.env": "" }) }), shell };
  const decide = (line, { network = false, ...policy } = {}) =>
    judge(
      { kind: "shell", line, network },
      { posture: "auto", allow: [], deny: [], ...defaults, ...policy },
      workspace,
    );
  const answer = async (line, options) => (await decide(line, options)).answer;
  /** Compares all at once, so that a failure names every wrong line. */
  async function expectAll(expected, lines, options) {
    const answers = await Promise.all(lines.map((line) => answer(line, options)));
    expect(lines.filter((_, index) => answers[index] !== expected)).toEqual([]);
  }
  return { decide, answer, expectAll };
}

test.each([
  ["bubblewrap", "ls", "run:view ask:sandbox run:sandbox run:direct"],
  ["sandbox-runtime", "ls", "run:view ask:sandbox run:sandbox run:direct"],
  ["bubblewrap", "git push", "refuse ask:sandbox ask:sandbox run:direct"],
  ["bubblewrap", "$tool x", "run:view ask:sandbox ask:sandbox run:direct"],
  ["bubblewrap", "# nothing", "run:view ask:sandbox run:sandbox run:direct"],
  ["unavailable", "ls", "refuse ask:sandbox ask:sandbox run:direct"],
  ["off", "ls", "refuse ask:sandbox run:sandbox run:direct"],
  ["off", "git push", "refuse ask:sandbox ask:sandbox run:direct"],
  ["off", "echo > .git/config", "refuse refuse refuse run:direct"],
])("with sandbox %s, %s: %s", async (sandbox, line, expected) => {
  const { decide } = gate({ sandbox });
  const decisions = await Promise.all(postures.map((posture) => decide(line, { posture })));
  expect(decisions.map(({ answer, placement }) => (placement ? `${answer}:${placement}` : answer)).join(" ")).toBe(
    expected,
  );
});

const ordinary = [
  ...["npm test 2>&1 | tail", "node -e 'console.log(process.env.HOME)'", "rm file", "rm -- -rf", 'rm "$f"'],
  ...['for f in *.ts; do wc -l "$f"; done', "cat > f <<EOF\nrm -rf $dir\nEOF", "cat > f <<'EOF'\n$(sudo id)\nEOF"],
  ...[
    'grep -r "rm -rf" .',
    "echo process.env",
    "grep -rn process.env src",
    "grep -A 3 process.env src",
    "jq .key a.json",
  ],
  ...["echo .env >> .gitignore", "grep -r x . --exclude=.env", "cat .env.example", "git commit -m 'git push'"],
  ...["git status", "git reset HEAD~1", "git log --grep push", "git rm -r --cached a", "git stash push"],
  ...["[ -f a ] && echo yes", "[[ -f a ]]", "command -v sudo", "bash test.sh", "bash -c 'npm test'", "bash --version"],
  ...["ls >/dev/null 2>&1", "echo no >&2", "ls | tee /dev/stderr", "export A=$(pwd); CI=1 make", "ls # rm -rf x"],
  ...[
    "find . -name '*.key' -exec wc -l {} +",
    "ls | xargs -n 1 echo",
    "cd src && echo x > ../a",
    "(cd /; ls); touch a",
  ],
  ...["sed -i '/x/d' a", "sed -i -e s/a/b/ -e '/x/d' a", "cp /etc/hostname .", "python3 - <<EOF\nprint(1)\nEOF"],
  ...[
    'for f in *; do git log -1 "$f"; done',
    `find . -exec sh -c 'wc "$1"' _ {} \\;`,
    "trap - EXIT",
    ". .venv/bin/activate",
  ],
  ...["node -p process.env"],
];

const risky = [
  ...["sudo ls", "rm -r a", "rm -f a", "rm a -vR", "rm --rec a", "rm --force a", "find . -delete", "git rm -rf a"],
  ...["find . -exec rm {} +", "git push", "git reset --hard", "git reset HEAD~1 --har", "git clean -fd"],
  ...["git -C a -c b=c --no-pager push", "/bin/rm -rf a", "\\rm -rf a", "r''m \"-rf\" a", "$'\\x72m' -rf a"],
  ...[
    "cat .env",
    "cat < .env",
    "cat prod.env",
    "cat .env*",
    "cat ./a/../.env",
    "source .env",
    "node --env-file=.env a.js",
    "echo > .env",
  ],
  ...["cat ~/.ssh/id_rsa", 'cat "$HOME/.aws/config"', "grep KEY .env", "grep -e KEY .env", "cat .chimera/runs/*/*"],
];

const unclear = [
  ...["$tool a", '"$(which ls)" a', "{ls,a}", "/bin/l? a", "echo 'open", "if true; then", "echo $(if)", 'eval "$x"'],
  ...['bash -c "$x"', "echo ls | sh", "source <(echo ls)", "git $verb", "echo a | xargs git", "git -c alias.p=push p"],
  ...[`${"nice ".repeat(50)}ls`, `${"$(".repeat(5000)}ls${")".repeat(5000)}`, "ls | xargs -I % % a", "ls | xargs env"],
  ...['"$PWD/node_modules/.bin/tsc" -v', "ls | xargs -I{} sh -c 'wc -l {}'", "ls | xargs sh -c"],
  ...["env -S 'sh -c' ls", `${"eval ".repeat(20_000)}ls`],
];

describe("under auto", () => {
  test.each(["bubblewrap", "off"])("ordinary work runs with sandbox %s", (sandbox) =>
    gate({ sandbox }).expectAll("run", ordinary),
  );
  test("high-risk lines ask", () => gate().expectAll("ask", risky));
  test("what cannot be read asks, whatever is allowed", () => gate({ allow: ["*"] }).expectAll("ask", unclear));

  test("the network and writes outside ask only where no sandbox stops them", async () => {
    const lines = [
      ...["curl example.invalid", "git fetch", "npm install", "python3 -m pip install a", "rsync a example.invalid:b"],
      ...["echo > /dev/tcp/example.invalid/80", "echo > ../a", "echo >> ~/a", "{ ls; } &> /tmp/a", "ls | tee /tmp/a"],
      ...[
        "cp a /tmp",
        "cp -t /tmp a",
        "mv /tmp/a .",
        "sed -i s/a/b/ ../a",
        "dd of=/tmp/a",
        "cd .. && touch a",
        "sh -c 'cd a'; touch ../b",
      ],
    ];
    await gate().expectAll("run", lines);
    await gate({ sandbox: "off" }).expectAll("ask", lines);
  });

  test("with no sandbox, a plain write to a guarded place is refused, whatever is allowed", () =>
    gate({ sandbox: "unavailable", allow: ["*"] }).expectAll("refuse", [
      ...["echo >> .git/config", "rm -rf .chimera", "cd .vera; touch a", "cp a .git/hooks/", "chmod +x .git/hooks/a"],
    ]));

  test("the reason says what is wrong", async () => {
    expect((await gate().decide("ls && rm -r a")).reason).toBe("it deletes recursively");
    expect((await gate().decide("ls", { network: true })).reason).toBe("it asks for the network");
  });
});

describe("allow", () => {
  const allow = ["git status *", "npm test", "tail *", "env *", "sudo make *", "git push origin *"];

  test("covers a line whose every command matches", () =>
    gate({ posture: "ask", allow }).expectAll("run", [
      ...["git status", "git  'status' -s", "git status && npm test 2>&1 | tail -5", "npm test >/dev/null"],
      ...["sudo make install", "git push origin main", "env npm test", "tail $(git status)"],
    ]));

  test("covers nothing else", () =>
    gate({ posture: "ask", allow }).expectAll("ask", [
      ...["git status && ls", "git statusx", "npm test a", "git status $(ls)", "git status > a", "{ git status; } > a"],
      ...["A=1 git status", "PATH=.; git status", "env A=1 npm test", "./git status", "git -c a=b status", "env ls"],
      ...["tail <<EOF\n$(ls)\nEOF", "git push"],
    ]));

  test("is needed only for the commands that would ask", async () => {
    const { answer } = gate({ allow });
    expect(await answer("ls && git push origin main")).toBe("run");
    expect(await answer("rm -r a && git push origin main")).toBe("ask");
    expect(await answer("git push origin main | tail", { network: true })).toBe("run");
    expect(await answer("ls && git push origin main", { network: true })).toBe("ask");
    expect(await answer("git push origin main", { posture: "readonly" })).toBe("refuse");
    expect(await answer("npm test", { posture: "readonly", network: true })).toBe("refuse");
    expect(await gate({ allow, sandbox: "unavailable" }).answer("npm test")).toBe("run");
  });
});

const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;

const hidings = [
  ...[";", "&&", "||", "|", "|&", "&", "\n"].flatMap((by) => [
    (line) => `ls ${by} ${line}`,
    (line) => `${line} ${by} ls`,
  ]),
  ...["( X )", "{ X; }", "echo $( X )", 'echo "a$( X )"', "a=$( X )", "cat <( X )", "ls > >( X )", "f() { X; }"].map(
    fill,
  ),
  ...["if X; then :; fi", "while :; do X; done", "for a in $( X ); do :; done", "case a in a) X;; esac"].map(fill),
  ...[
    "cat <<< $( X )",
    "[[ $( X ) ]]",
    "echo $(( $( X ) ))",
    `echo \${a:-$( X )}`,
    "a=( $( X ) )",
    "{ time { X; }; }",
  ].map(fill),
  ...["bash -c", "sh -ec", "/bin/bash -o pipefail -lc", "eval", "bash <<<", "watch -n 1"].map(
    (runner) => (line) => `${runner} ${quote(line)}`,
  ),
  (line) => `trap ${quote(line)} EXIT`,
];

function fill(template) {
  return (line) => template.replace("X", () => line);
}

const wrappers = [
  ...["env", "env -u A B=1", "time -p", "timeout -s KILL 5", "nice -n 5", "command", "exec", "nohup", "sudo -u root"],
  ...["xargs -n 1", "xargs -I {}", "/usr/bin/env --", "find . -exec", "stdbuf -oL", "flock a"],
];

const hidden = (...commands) =>
  fc
    .tuple(
      fc.constantFrom(...commands),
      fc.array(fc.constantFrom(...wrappers), { maxLength: 2 }),
      fc.array(fc.constantFrom(...hidings), { maxLength: 3 }),
    )
    .map(([command, before, around]) => around.reduce((line, hide) => hide(line), [...before, command].join(" ")));

describe("deny", () => {
  const deny = ["npm publish *", "git push * --force"];

  test("wins under every posture, however the command is joined, nested or wrapped", async () => {
    const { answer } = gate({ allow: ["*"], deny });
    const line = hidden("npm publish", "/usr/bin/npm 'publish' a", "n\\pm publish --tag b");
    const property = fc.asyncProperty(line, fc.constantFrom(...postures), async (text, posture) => {
      expect(await answer(text, { posture })).toBe("refuse");
    });
    await fc.assert(property, { seed: 4, numRuns: 1500 });
  });

  test("sees into here-documents, backticks and git's options", () =>
    gate({ posture: "full_access", deny }).expectAll("refuse", [
      ...["cat <<EOF\n$(npm publish)\nEOF", "sh <<'EOF'\nnpm publish\nEOF", "echo `npm publish`", "A=1 npm publish"],
      ...["git -C a push origin --force", "npm publish; if", "npm \\\n publish", "alias a='npm publish'"],
    ]));

  test("leaves other commands alone", () =>
    gate({ posture: "full_access", deny }).expectAll("run", [
      "npm test $a",
      "echo npm publish",
      "git push a",
      "npm publisher",
    ]));

  test("is not slipped by a line that cannot be read", async () => {
    const lines = [...unclear, "npm $verb", "npm {publish,}", "git push origin $flag", "echo publish | xargs npm"];
    await gate({ posture: "full_access", deny }).expectAll("ask", lines);
    await gate({ posture: "readonly", deny }).expectAll("refuse", lines);
  });
});

test("a high-risk command never runs unasked, however it is hidden", async () => {
  const { answer } = gate({ allow: ["ls *", "echo *", "env *", "bash *", "find *", "xargs *"] });
  const property = fc.asyncProperty(hidden("rm -rf a", "git push", "cat .env"), async (line) => {
    expect(await answer(line)).toBe("ask");
  });
  await fc.assert(property, { seed: 5, numRuns: 300 });
});

test("any text gets an answer, and under ask with no rules it is never run", async () => {
  const { answer } = gate({ posture: "ask", sandbox: "off" });
  const unit = fc.constantFrom(
    ..."'\"`$(){}[]<>|&;\\\n *~=#\0",
    "ls",
    "sh -c ",
    "<<a",
    "cd ",
    "env ",
    "xargs ",
    "find -exec ",
  );
  const property = fc.asyncProperty(fc.string({ unit, maxLength: 20, size: "max" }), async (line) => {
    expect(await answer(line)).toBe("ask");
  });
  await fc.assert(property, { seed: 6, numRuns: 500 });
});
