import { paragraphs, section } from "../base/prompt-text.ts";
import type { Skill } from "./skill-resolver.ts";

/** How the catalog's texts are put before a model. */

export const projectInstructions = (text: string | undefined): string =>
  text
    ? paragraphs(
        "The project has these standing instructions for agents:",
        section("project_instructions", text.trim()),
      )
    : "";

export const activeSkill = ({ name, body }: Pick<Skill, "name" | "body">): string =>
  paragraphs(`The skill "${name}" applies to this work:`, section("skill", body.trim()));
