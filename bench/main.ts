import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command, InvalidArgumentError } from "commander";
import { install } from "../checks/tools/install.ts";
import { packageRoot } from "../src/lib/package-root.ts";
import { compileWorker, type Outcome, runSection } from "./launch.ts";
import { describeMachine, renderMachine, renderOutcome, renderSummary } from "./report.ts";
import { type Facts, type Options, type SectionName, TITLES } from "./section.ts";

const NAMES = Object.keys(TITLES) as SectionName[];

function parseNames(text: string): SectionName[] {
  const wanted = text.split(",").map((name) => name.trim());
  const unknown = wanted.find((name) => !Object.hasOwn(TITLES, name));
  if (unknown !== undefined) throw new InvalidArgumentError(`Choose from ${NAMES.join(", ")}.`);
  return NAMES.filter((name) => wanted.includes(name));
}

function parseRuns(text: string): number {
  if (!/^[1-9]\d?$/.test(text)) throw new InvalidArgumentError("Give a whole number from 1 to 99.");
  return Number(text);
}

const { only = NAMES, ...options } = new Command("npm run bench --")
  .description("Measures spotkeeper beside OpenTofu. Prints Markdown, and exits with 1 if a section could not run.")
  .option("--only <names>", `sections to run, joined by commas: ${NAMES.join(", ")}`, parseNames)
  .option("--quick", "small sizes and one run, to try the benchmark itself", false)
  .option("--runs <count>", "runs of each measurement (default: 3 for slow ones, more for cheap ones)", parseRuns)
  .option("--no-peer", "leave OpenTofu out")
  .addHelpText("after", "\nBENCH_PROFILE=DIR writes a CPU profile of each section's local stack to DIR.")
  .parse()
  .opts<Options & { only?: SectionName[] }>();

if (process.platform !== "linux") {
  console.error("The benchmark reads memory use from /proc, so it needs Linux. Run it in a container or a VM.");
  process.exit(1);
}

const usesPeer = options.peer && only.some((name) => ["one", "hundred", "edits", "rollout"].includes(name));
if (usesPeer) await install("opentofu");
const machine = await describeMachine(usesPeer);
console.log(renderMachine(machine, options));

const file = join(await mkdtemp(join(tmpdir(), "spotkeeper-bench-")), "results.json");
// Inside node_modules, so that the compiled worker finds dynalite and serverless.yml.
const cache = join(packageRoot(), "node_modules", ".cache");
await mkdir(cache, { recursive: true });
const work = await mkdtemp(join(cache, "spotkeeper-bench-"));
const outcomes: Outcome[] = [];
const facts: Facts = {};
try {
  const worker = await compileWorker(work);
  for (const name of only) {
    console.error(`Measuring: ${name}`);
    const outcome = await runSection(worker, name, options, facts);
    Object.assign(facts, outcome.result?.facts);
    outcomes.push(outcome);
    console.log(renderOutcome(outcome));
    await writeFile(file, `${JSON.stringify({ machine, options, sections: outcomes }, null, 2)}\n`);
  }
} finally {
  await rm(work, { recursive: true, force: true });
}
console.log(renderSummary(outcomes));
console.error(`Every sample is in ${file}`);
process.exitCode = outcomes.every(({ result }) => result) ? 0 : 1;
