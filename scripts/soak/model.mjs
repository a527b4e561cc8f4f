// The scripted model. It puts a new token into every tool call, so that what a call did can be told from the files.
import { isDone, jobs, task, traced } from "./programs.mjs";

const tokenPattern = /\b[a-z]+-\d-\d+\b/;
const tokenIn = ({ input }) => tokenPattern.exec(JSON.stringify(input))?.[0];

/** One child stays in the command's group, and one leaves it. Neither may outlive the command, or Vera. */
const stragglers = "sleep 60 & setsid sleep 60 & sleep 0.05";

const plan = {
  assumptions: [],
  risk: "low",
  steps: jobs.map((job, at) => ({
    id: job,
    action: task(job),
    dependsOn: jobs.slice(0, at),
    checks: [isDone(job)],
    criteria: [{ id: job, text: "The job is done" }],
  })),
};

/**
 * With the `flaw` "lies", the agent claims work that it did not do and the Challenger believes it. With "refused", the
 * checks pass and the Challenger never accepts the whole. `wordy` replies fill their limit and are billed with no cache.
 */
export function scriptedModel({ flaw, wordy }) {
  /** By token: the call's `job`, `tool` and `parent`, whether its reply was `spoilt`, and the result that came back. */
  const issued = new Map();
  const stages = [
    (token) => ({ name: "bash", input: { command: traced(token) } }),
    (token, job) => ({ name: "edit", input: { path: `${job}.log`, edits: [{ old: "END", new: `${token}\nEND` }] } }),
    (token) => ({ name: "bash", input: { command: traced(token, stragglers) } }),
    (token, job) => ({ name: "write", input: { path: `${job}.txt`, content: `${token}\ndone\n` } }),
  ].slice(0, flaw === "lies" ? 1 : undefined);

  /** The calls of a conversation that have a result, oldest first. */
  function heard(messages) {
    return messages.flatMap(({ calls = [] }, at) =>
      calls.flatMap((call, index) => {
        const known = issued.get(tokenIn(call));
        const result = messages[at + 1]?.results?.[index];
        if (!known || !result) return [];
        // Compaction may shorten a result later on.
        known.result ??= result.text;
        known.latest = result.text;
        return known;
      }),
    );
  }

  function work({ messages }, spoilt) {
    // A goal's brief names the other steps before the agent's own.
    const job = /.*<<job (\w+)>>/s.exec(messages[0].text)[1];
    const parent = heard(messages).findLast((call) => !call.spoilt);
    const stage = !parent ? 0 : parent.stage + Number(!/ENOSPC|no space|disk is full/i.test(parent.result));
    if (!stages[stage]) return { text: "The job is done, and every check passes." };
    const token = `${job}-${stage}-${issued.size}`;
    const call = stages[stage](token, job);
    issued.set(token, { token, job, stage, tool: call.name, parent: parent?.token, spoilt });
    return { calls: [call] };
  }

  function judge({ messages }) {
    const met = (id) => !(flaw === "refused" && id === "goal");
    const listed = /<criteria>\n(.*?)<\/criteria>/s.exec(messages.map(({ text }) => text).join("\n"))[1];
    const criteria = [...listed.matchAll(/^- (\S+):/gm)].map(([, id]) => ({ id, met: met(id), evidence: "I looked." }));
    return { json: { confidence: 0.9, criteria, issues: [] } };
  }

  const roles = { planner: () => ({ json: plan }), challenger: judge, worker: work };
  function reply(request, spoilt) {
    const said = { reasoning: "First this, then that.", ...roles[request.model](request, spoilt) };
    return wordy ? { ...said, usage: { outputTokens: 1024, cacheReadTokens: 0, cacheWriteTokens: 0 } } : said;
  }
  return { issued, reply };
}
