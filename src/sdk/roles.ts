import type * as Roles from "./lone-roles.ts";

/** These load the harness on first use, so that importing Vera does not. */
const roles = () => import("./lone-roles.ts");

/** Runs the goal's checks, lets the Planner read the workspace, and returns its plan with the steps in order. */
export const planFromPrompt: typeof Roles.planFromPrompt = async (...args) => (await roles()).planFromPrompt(...args);

/** Asks the Challenger whether a plan reaches a goal. */
export const critiquePlan: typeof Roles.critiquePlan = async (...args) => (await roles()).critiquePlan(...args);

/**
 * Judges the workspace as the result of `step`: by its checks, which pass through the gate, and then by the Challenger.
 * `diff` or `answer` is what the step delivered.
 */
export const critiqueStep: typeof Roles.critiqueStep = async (...args) => (await roles()).critiqueStep(...args);
