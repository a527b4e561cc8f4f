// Loaded into each measured process. As it exits, it tells its CPU time, with that of its children, and its peak memory.
const { readFileSync, writeSync } = require("node:fs");

process.on("exit", () => {
  const { user, system } = process.cpuUsage();
  const ticks = readFileSync("/proc/self/stat", "utf8").split(") ").at(-1).split(" ");
  const cpuMs = (user + system) / 1000 + (Number(ticks[13]) + Number(ticks[14])) * 10;
  const peakMb = /VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1] / 1024;
  writeSync(3, JSON.stringify({ cpuMs, peakMb }));
});
