import { defineAgent, defineTool, Vera } from "vera";
import * as z from "zod";

const orders = new Map([[41, "shipped"]]);
const orderStatus = defineTool({
  name: "order_status",
  description: "Gives the status of an order.",
  input: z.object({ id: z.number() }),
  access: "read",
  run: ({ id }) => orders.get(id) ?? "There is no such order.",
});
const support = defineAgent({ name: "support", instructions: "Help the customer.", tools: ["order_status"] });

const vera = await Vera.create({ tools: [orderStatus] });
await vera.agent(support).run("Where is order 41?", {
  signal: AbortSignal.timeout(60_000),
  onEvent: (event) => event.type === "text" && process.stdout.write(event.delta),
});
