import type { ApprovalRequest } from "../../sdk/approvals.ts";
import type { Ask } from "../../sdk/chat/chat.ts";
import type { Grant } from "../../sdk/chat/grants.ts";
import { question } from "../closing.ts";
import { hanging } from "../layout.ts";
import { paint } from "../terminal.ts";

/** Each answer is a line, so that the letters of a message that was being typed cannot be one. */
export async function askApproval(
  request: ApprovalRequest,
  grant: Grant | undefined,
  print: (text: string) => void,
  readLine: (prompt: string) => Promise<string | undefined>,
): ReturnType<Ask> {
  const choice = (key: string, meaning: string) => hanging(`  ${paint("bold", key)}  `, meaning);
  const choices = [
    choice("y", "yes, once"),
    ...(grant ? [choice("a", `yes, for this conversation: ${grant.scope}`)] : []),
    choice("n", "no, and say why"),
  ];
  print(`\n${paint("yellow", "?")} ${question(request)}\n\n${choices.join("\n")}`);
  for (;;) {
    const line = await readLine(`Approve? ${paint("dim", grant ? "[y/a/n]" : "[y/n]")} `);
    if (line === undefined) return undefined;
    const word = line.trim().toLowerCase();
    if (word === "y" || word === "yes") return { approved: true };
    if (word === "a" && grant) return { approved: true, lasting: true };
    const refusal = /^no?(?:[\s,:]+(.*))?$/is.exec(line.trim());
    if (refusal) {
      const reason = refusal[1] || (await readLine(`Why not? ${paint("dim", "[Enter to skip]")} `));
      return reason === undefined ? undefined : { approved: false, reason: reason.trim() || undefined };
    }
    print(paint("dim", "Type one of the letters, and press Enter. Ctrl-C stops the turn."));
  }
}
