// The work of a run: the project, the workflow, the model's scripted replies, and what the branch must then hold.
const MODULES = 50;
const moduleAt = (index) => `src/module-${index % MODULES}.js`;

const workflow = `name: ticket
description: Enter a ticket in the ledger.
inputs:
  ticket: { type: integer }
  turns: { type: integer }
steps:
  work:
    type: agent
    prompt: Enter ticket \${{ inputs.ticket }} in \${{ inputs.turns }} turns.
    next: check
  check:
    type: check
    run: grep -qx "ticket $TICKET" ledger.txt && test -s "notes/$TICKET.md"
    env: { TICKET: "\${{ inputs.ticket }}" }
    repeatable: true
    on: { success: entered, failure: missing }
  entered: { type: done }
  missing: { type: fail, message: The edit is not in the workspace. }
`;

export const WORKFLOW_FILE = "ticket.yaml";
export const TURNS = 5;

export const projectFiles = {
  [WORKFLOW_FILE]: workflow,
  "ledger.txt": "end\n",
  ...Object.fromEntries(Array.from({ length: MODULES }, (_, n) => [moduleAt(n), `export const value = ${n};\n`])),
};

export const filesAfter = (ticket) => ({
  "ledger.txt": `ticket ${ticket}\nend\n`,
  [`notes/${ticket}.md`]: `Ticket ${ticket} is entered.\n`,
});

/** Decided from the request alone, so a worker that takes over gets the same reply. Made twice, the edit would show. */
export function replyTo({ messages, turn }) {
  const prompts = messages.map(({ text }) => text).join("\n");
  const [ticket, turns] = /Enter ticket (\d+) in (\d+) turns/.exec(prompts).slice(1).map(Number);
  const call = (name, input) => ({ calls: [{ name, input }] });
  const note = `notes/${ticket}.md`;
  if (turn === 0) return call("read", { path: "ledger.txt" });
  if (turn === 1) return call("edit", { path: "ledger.txt", edits: [{ old: "end", new: `ticket ${ticket}\nend` }] });
  if (turn < turns - 2) return call("read", { path: moduleAt(turn) });
  if (turn === turns - 2) return call("write", { path: note, content: filesAfter(ticket)[note] });
  return { text: "Done." };
}
