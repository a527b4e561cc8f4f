import { defineAgent, Vera } from "vera";

const guide = defineAgent({ name: "guide", instructions: "Explain this project." });
const agent = (await Vera.create()).agent(guide);

await agent.run("How do releases work?", {
  session: "onboarding",
  prepareTurn: () => ({ power: "mutate", tools: ["read"], context: "The reader is new.", display: "Added who asks" }),
  beforeTurnEnds: ({ reply }) =>
    reply.includes(".md") ? { power: "observe" } : { power: "continue", context: "Name the file that says so." },
});

const { reply } = await agent.run("And hotfixes?", { session: "onboarding" });
console.log(reply);
