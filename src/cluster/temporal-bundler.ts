import { fileURLToPath } from "node:url";
import { bundleWorkflowCode, DefaultLogger } from "@temporalio/worker";

/** A program that prints the workflow, bundled with the installed version of Temporal's library. */

const workflowsPath = fileURLToPath(new URL("temporal-workflow.js", import.meta.url));
const { code } = await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger("ERROR") });
process.stdout.write(code);
