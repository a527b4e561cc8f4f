// The scripted model, as a process of its own. It sends its parent its settings, and then a message for each call.
import { startProvider } from "../../dist/testing.js";
import { replyTo } from "./job.mjs";

const delayMs = Number(process.argv[2]);
const provider = await startProvider({
  record: false,
  script(request) {
    process.send("call");
    return { ...replyTo(request), delayMs };
  },
});
process.on("disconnect", () => process.exit());
process.send({ model: "scripted/claude-sonnet-5-6", providers: { scripted: provider.config("anthropic") } });
