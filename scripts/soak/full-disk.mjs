// Runs on a small disk that fills at random instants. It must be started in a user and mount namespace of its own.
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { play } from "./play.mjs";
import { series } from "./series.mjs";
import { inWorld } from "./world.mjs";

const size = 8 * 2 ** 20;
const clearError = /^error: .*(The disk is (too )?full|Check that the disk has room)/m;
let stopped = 0;

function filling(disk) {
  const filler = join(disk, "filler");
  return {
    strike() {
      try {
        writeFileSync(filler, Buffer.alloc(size));
      } catch (error) {
        if (error.code !== "ENOSPC") throw error;
      }
    },
    settle({ code, stderr }) {
      const landed = existsSync(filler);
      rmSync(filler, { force: true });
      const excuses = landed && code === 1 && clearError.test(stderr) && !/^\s+at /m.test(stderr);
      stopped += Number(excuses);
      return { landed, excuses };
    },
  };
}

/** The project, the home and the temporary folder are all on the disk. Only the trace is not. */
async function onSmallDisk(cast) {
  const under = mkdtempSync(join(tmpdir(), "vera-disk-"));
  execFileSync("mount", ["-t", "tmpfs", "-o", `size=${size}`, "none", under]);
  try {
    return await inWorld({ ...cast, under, sandbox: false }, (world) => play(world, filling(under)));
  } finally {
    execFileSync("umount", ["--lazy", under]);
    rmdirSync(under);
  }
}

try {
  const flags = JSON.parse(process.argv[2]);
  const { results, total } = await series({ ...flags, wanted: flags.fills }, onSmallDisk);
  if (stopped === 0) throw new Error("The full disk stopped no run.");
  console.log(
    `${total("blows")} fills in ${results.length} runs; ${stopped} stopped the run with an error that names the disk`,
  );
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
