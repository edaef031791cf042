// Each section runs in a process of its own, so that it inherits no heap or timers and a crash costs only itself.
import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import { forLocalStack } from "../scripts/bundling.ts";
import { packageRoot } from "../src/lib/package-root.ts";
import type { Context, Facts, Options, Result, SectionName } from "./section.ts";

export interface Answer {
  result?: Result;
  error?: string;
}

export interface Outcome extends Answer {
  name: SectionName;
  seconds: number;
}

/** Bundles the worker the way `spotkeeper local` is bundled. Under tsx the stack would be slower than users have it. */
export async function compileWorker(outdir: string): Promise<string> {
  await build({
    ...forLocalStack(),
    absWorkingDir: packageRoot(),
    entryPoints: ["bench/worker.ts", "bench/lambda-host.ts", "bench/rollout-thread.ts"],
    bundle: true,
    outdir,
    outExtension: { ".js": ".mjs" },
    logLevel: "error",
  });
  return join(outdir, "worker.mjs");
}

export async function runSection(worker: string, name: SectionName, options: Options, facts: Facts): Promise<Outcome> {
  const startedAt = performance.now();
  const scratch = await mkdtemp(join(tmpdir(), `spotkeeper-${name}-`));
  const context: Context = { ...options, facts, scratch };
  let answer: Answer | undefined;
  try {
    const child = fork(worker, [name, JSON.stringify(context)], {
      execArgv: process.env.BENCH_PROFILE ? ["--cpu-prof", `--cpu-prof-dir=${process.env.BENCH_PROFILE}`] : [],
      env: { ...process.env, AWS_EC2_METADATA_DISABLED: "true" },
      stdio: ["ignore", 2, 2, "ipc"],
    });
    child.on("message", (message: Answer) => {
      answer = message;
    });
    const [code, signal] = await once(child, "close");
    answer ??= { error: `Its process ended with ${signal ?? `exit code ${code}`}.` };
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
  return { name, seconds: Math.round((performance.now() - startedAt) / 1000), ...answer };
}
