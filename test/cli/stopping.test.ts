import { stoppingTests } from "../support/stopping.ts";

stoppingTests({ sandbox: "off" });
