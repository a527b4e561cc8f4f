import { HarnessRuntime } from "vera";

const runtime = new HarnessRuntime({
  checks: ["node --test"],
  onApproval: ({ summary }) => ({ approved: false, reason: `Find a way without ${summary}.` }),
  onEvent: (event) => event.type === "ruling" && console.log(event.subject, event.decision),
});

const { status, verifiedBy } = await runtime.run("Fix the date parser", { budget: { usd: 2 } });
console.log(status, verifiedBy);
