import { castOf } from "./world.mjs";

/** Plays runs, several at once, until `wanted` blows have landed or a few runs have gone wrong. */
export async function series({ seed, first, wanted, concurrency }, playOne) {
  const [results, problems] = [[], []];
  let next = first;
  let blows = 0;
  async function lane() {
    while (blows < wanted && problems.length < 5 && next < first + 10 + wanted * 3) {
      const cast = castOf(seed, next++);
      try {
        const result = await playOne(cast);
        results.push(result);
        blows += result.blows;
      } catch (error) {
        const traits = [cast.kind, cast.api, cast.flaw, cast.tight].filter(Boolean).join(", ");
        problems.push(`Run ${cast.index} (${traits}): ${error.message}`);
      }
    }
  }
  await Promise.all(Array.from({ length: concurrency }, lane));
  if (problems.length === 0 && blows < wanted) problems.push(`Only ${blows} of ${wanted} blows landed.`);
  if (problems.length > 0) throw new Error(problems.join("\n"));
  return { results, total: (field) => results.reduce((sum, result) => sum + result[field], 0) };
}
