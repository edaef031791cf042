import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { cp, mkdtemp, rm } from "node:fs/promises";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { packageRoot } from "../lib/package-root.ts";
import { type Access, environmentFor } from "./environment.ts";
import { DeployError } from "./errors.ts";
import type { Parameters } from "./settings.ts";

const STACK_FILES = ["serverless.yml", "serverless.routes.yml", "statemachines", join("dist", "functions")];

export interface ServerlessRun {
  command: "package" | "deploy";
  /** A copy of the stack's files. The result lands in its `.serverless`. */
  directory: string;
  region: string;
  parameters: Parameters;
  /** Absent for a run that calls nothing on AWS. */
  access?: Access;
  onOutput?(text: string): void;
}

/** The Serverless Framework writes beside `serverless.yml`, and an installed package may be read-only. */
export async function inCopyOfStack<T>(work: (directory: string) => Promise<T>): Promise<T> {
  const root = packageRoot();
  const missing = STACK_FILES.find((path) => !existsSync(join(root, path)));
  if (missing) throw new DeployError(`${join(root, missing)} is missing. Run \`npm run build\`, or install again.`);
  const directory = await mkdtemp(join(tmpdir(), "spotkeeper-deploy-"));
  try {
    for (const path of STACK_FILES) await cp(join(root, path), join(directory, path), { recursive: true });
    return await work(directory);
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}

export async function runServerless({
  command,
  directory,
  region,
  parameters,
  access,
  onOutput,
}: ServerlessRun): Promise<void> {
  const program = createRequire(join(packageRoot(), "package.json")).resolve("serverless/bin/serverless.js");
  const flags = Object.entries(parameters).flatMap(([name, value]) => ["--param", `${name}=${value}`]);
  const child = spawn(process.execPath, [program, command, "--region", region, ...flags], {
    cwd: directory,
    env: environmentFor(process.env, access),
    stdio: ["ignore", "pipe", "pipe"],
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text: string) => {
      output += text;
      onOutput?.(text);
    });
  }
  const [code] = await once(child, "close");
  if (code !== 0) throw new DeployError(`\`serverless ${command}\` failed${onOutput ? "." : `:\n${output.trim()}`}`);
}
