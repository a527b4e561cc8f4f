import { leastConfidence } from "../verdict.ts";
import { type Entry, folded } from "./page.ts";
import { quote, type Reading } from "./reading.ts";

const label = /^(?:min(?:imum|\.)?[ _-]?score|最低(?:得分|分数|分數|评分|分))(?: ?[:=为]| of(?= \d)|(?= ?[\d.≥>])) ?/i;
const amount = /^(?:≥|>=?)? ?(\d*\.?\d+|0,\d+) ?(%|\/ ?\d+)? ?分?(?: ?\([^()]*\))?[.。;]?$/;

export const isScore = ({ text }: Entry): boolean => label.test(folded(text));

/** The threshold that a line of "Minimum score" raises the usual one to. `80%` and `8/10` say their scale; `80` does not. */
export function readScore(reading: Reading, entry: Entry): number | undefined {
  const written = folded(entry.text).replace(label, "");
  const [, digits, scale = "/1"] = amount.exec(written) ?? [];
  const score = Number((Number(digits?.replace(",", ".")) / (scale === "%" ? 100 : Number(scale.slice(1)))).toFixed(6));
  if (!(score >= 0 && score <= 1))
    return reading.mistake(entry, `the minimum score ${quote(written)} is not from 0 to 1; write it as 0.8 or 80%`);
  if (score < leastConfidence)
    reading.warn(entry, `the minimum score ${score} has no effect: a step always needs ${leastConfidence}`);
  return score > leastConfidence ? score : undefined;
}
