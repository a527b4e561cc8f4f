import { HarnessRuntime } from "vera";
import { AnthropicAdapter } from "vera/adapters";

const runtime = new HarnessRuntime({
  adapter: new AnthropicAdapter({ apiKey: process.env.ANTHROPIC_API_KEY }),
  cwd: process.cwd(),
});

await runtime.run("Refactor the authentication module and add unit tests");
