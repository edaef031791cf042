// A child process of `main.ts`: runs each seed that it is sent.
import { type RunOptions, runSeed } from "./run.ts";

process.on("message", async ({ seed, options }: { seed: number; options: RunOptions }) => {
  process.send?.(await runSeed(seed, options));
});
