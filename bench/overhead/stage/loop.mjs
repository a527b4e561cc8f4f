// One measurement of one contender's agent loop. It prints its figures, and fails if any run did less than it should.
import { RESULT, TEXT } from "./task.mjs";

const { contender, origin, turns, runs = 1, latencyMs = 0, gapMs = 0, cold } = JSON.parse(process.argv[2]);
const { prepare } = await import(`./loop/${contender}.mjs`);

async function measure(turns, runs, pace) {
  let [calls, streamed] = [0, 0];
  const run = await prepare({
    baseUrl: `${origin}/${turns}/${pace}/v1`,
    lookup: () => ++calls && RESULT,
    onText: (text) => (streamed += text.length),
  });
  const [began, before] = [performance.now(), process.cpuUsage()];
  await Promise.all(Array.from({ length: runs }, () => run()));
  const [ms, { user, system }] = [performance.now() - began, process.cpuUsage(before)];
  if (calls !== runs * (turns - 1) || streamed !== runs * turns * TEXT.join("").length)
    throw new Error(`${contender} made ${calls} tool calls and streamed ${streamed} characters.`);
  return { ms, cpuMs: (user + system) / 1000, megabytes: process.resourceUsage().maxRSS / 1024 };
}

// A run of two turns loads whatever a contender loads on first use.
if (!cold) await measure(2, 1, "0/0");
process.stdout.write(`${JSON.stringify(await measure(turns, runs, `${latencyMs}/${gapMs}`))}\n`, () => process.exit());
