import { fork } from "node:child_process";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import { build } from "esbuild";
import { forLocalStack } from "../../scripts/bundling.ts";
import { packageRoot } from "../../src/lib/package-root.ts";
import { Report } from "./report.ts";
import { type Outcome, type RunOptions, runSeed } from "./run.ts";
import { SABOTAGES, type Sabotage } from "./sabotage.ts";

interface Arguments {
  seed?: number;
  runs: number;
  from: number;
  workers: number;
  verbose?: boolean;
  sabotage?: Sabotage;
}

function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

function* count(from: number, runs: number): Generator<number> {
  for (let seed = from; seed < from + runs; seed++) yield seed;
}

/** Bundled, a worker runs its seeds much faster than under tsx. */
async function runInChildren(
  workers: number,
  seeds: Iterator<number>,
  options: RunOptions,
  report: Report,
): Promise<void> {
  // Inside node_modules, so that the bundle finds its dependencies and serverless.yml.
  const outfile = join(packageRoot(), "node_modules", ".cache", `spotkeeper-simulation-${process.pid}.mjs`);
  const entryPoints = [join(packageRoot(), "checks", "simulation", "worker.ts")];
  await build({ ...forLocalStack(), entryPoints, bundle: true, minify: false, outfile, logLevel: "error" });
  try {
    await Promise.all(Array.from({ length: workers }, () => runInChild(outfile, seeds, options, report)));
  } finally {
    await rm(outfile);
  }
}

/** Takes seeds from the shared list until it is empty. */
function runInChild(worker: string, seeds: Iterator<number>, options: RunOptions, report: Report): Promise<void> {
  return new Promise((resolve, reject) => {
    const child = fork(worker, { execArgv: ["--max-semi-space-size=64"] });
    let seed: number | undefined;
    const sendNext = (): void => {
      seed = seeds.next().value;
      if (seed === undefined) child.disconnect();
      else child.send({ seed, options });
    };
    child.on("message", (outcome: Outcome) => {
      report.add(outcome);
      sendNext();
    });
    child.on("error", reject);
    child.on("exit", () => (seed === undefined ? resolve() : reject(new Error(`A worker died in seed ${seed}.`))));
    sendNext();
  });
}

const seedNumber = wholeNumber(0, 2 ** 31);
const { seed, runs, from, workers, verbose, sabotage } = new Command("npm run simulate --")
  .description("Runs the real workflow and handlers on a virtual clock, under faults that a seed picks.")
  .addOption(
    new Option("--seed <n>", "replay one seed and print its timeline")
      .argParser(seedNumber)
      .conflicts(["runs", "from"]),
  )
  .option("--runs <n>", "how many seeds to run", wholeNumber(1, 2 ** 31), 200)
  .option("--from <n>", "the first seed", seedNumber, 1)
  .option("--workers <n>", "how many processes share the seeds", wholeNumber(1, 64), 1)
  .option("--verbose", "add every stored record and every disturbed event to timelines")
  .addOption(new Option("--sabotage <name>", "take one safeguard away").choices(Object.keys(SABOTAGES)))
  .parse()
  .opts<Arguments>();

const options: RunOptions = { sabotage, verbose, trace: seed !== undefined };
const report = new Report(options, console.log);
const seeds = seed === undefined ? count(from, runs) : count(seed, 1);
const startedAt = performance.now();
if (workers > 1) await runInChildren(workers, seeds, options, report);
else for (const next of seeds) report.add(await runSeed(next, options));
report.finish((performance.now() - startedAt) / 1000);
process.exitCode = report.failed > 0 ? 1 : 0;
