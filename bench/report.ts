import { availableParallelism, cpus, loadavg, release, totalmem } from "node:os";
import { TOOLS } from "../checks/tools/install.ts";
import { run } from "../checks/tools/process.ts";
import { packageRoot } from "../src/lib/package-root.ts";
import { DEFAULT_TIMINGS } from "../src/simulator/settings.ts";
import type { Outcome } from "./launch.ts";
import { type Options, TITLES, type Verdict } from "./section.ts";
import { renderTable } from "./support/tables.ts";

export type Machine = Record<string, string>;

export async function describeMachine(withPeer: boolean): Promise<Machine> {
  const commit = await run("git", ["describe", "--always", "--dirty"], { cwd: packageRoot() }).then(
    ({ stdout }) => stdout.trim(),
    (error: unknown) => `unknown (${error})`,
  );
  const { activationMs, launchMs } = DEFAULT_TIMINGS;
  return {
    Date: new Date().toISOString().slice(0, 10),
    Commit: commit || "unknown",
    Hardware: `${availableParallelism()} cores (${cpus()[0]?.model}), ${Math.round(totalmem() / 2 ** 30)} GiB`,
    System: `Linux ${release()} on ${process.arch}, load ${loadavg()[0]?.toFixed(1)} at the start`,
    Node: process.version,
    Peer: withPeer ? TOOLS.opentofu.join(", ").replaceAll("=", " ") : "not run",
    Simulator: `a fleet is active after ${activationMs} ms and has its instances after ${launchMs} ms; no added latency`,
  };
}

export function renderMachine(machine: Machine, { quick }: Options): string {
  return paragraphs([
    "## Setting",
    ...(quick ? ["**A quick run at small sizes. Its figures and verdicts are not the benchmark's.**"] : []),
    Object.entries(machine)
      .map(([name, value]) => `- ${name}: ${value}`)
      .join("\n"),
    "Figures are medians, with the lowest and highest run in brackets. A megabyte is 1,000,000 bytes.",
  ]);
}

export function renderOutcome({ name, result, error }: Outcome): string {
  const heading = `## ${TITLES[name]}`;
  if (!result) return paragraphs([heading, "**This section failed.**", `\`\`\`text\n${error}\n\`\`\``]);
  const notes = result.notes.map((note) => `- ${note}`).join("\n");
  return paragraphs([heading, renderVerdicts(result.verdicts), ...result.tables.map(renderTable), notes]);
}

export function renderSummary(outcomes: readonly Outcome[]): string {
  const verdicts = outcomes.flatMap(({ result }) => result?.verdicts ?? []);
  const judged = verdicts.filter(({ met }) => met !== undefined);
  const failed = outcomes.filter(({ result }) => !result).map(({ name }) => name);
  const times = outcomes.map(({ name, seconds }) => `${name} ${seconds} s`).join(", ");
  return paragraphs([
    "## Summary",
    renderVerdicts(verdicts),
    `${judged.filter(({ met }) => met).length} of ${judged.length} targets are met. Time taken: ${times}.`,
    failed.length > 0 ? `**Sections that failed: ${failed.join(", ")}.**` : "",
  ]);
}

function renderVerdicts(verdicts: readonly Verdict[]): string {
  return renderTable(
    verdicts.map(({ work, ours, peer, ratio, target, met }) => ({
      Work: work,
      spotkeeper: ours,
      OpenTofu: peer,
      Ratio: ratio,
      Target: target,
      Met: met === undefined ? "not judged" : met ? "yes" : "**no**",
    })),
  );
}

function paragraphs(texts: readonly string[]): string {
  return `${texts.filter(Boolean).join("\n\n")}\n`;
}
