// Adds as many turns to one stored session as its argument says.
import { defineAgent, Vera } from "vera";

const guide = (await Vera.create()).agent(defineAgent({ name: "guide", instructions: "Explain this project." }));
for (let left = Number(process.argv[2]); left > 0; left--) {
  const { error } = await guide.run("What does the next part do?", { session: "tour" });
  if (error) throw new Error(error.message);
}
