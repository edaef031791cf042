import { execFile } from "node:child_process";
import { cp, mkdir, mkdtemp, readdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { type BuildOptions, build } from "esbuild";
import { packageRoot } from "../src/lib/package-root.ts";
import { forLambda, forLocalStack } from "./bundling.ts";

const MAX_LAMBDA_BYTES = 1_000_000;
const root = packageRoot();

async function bundle(options: BuildOptions): Promise<void> {
  // No `keepNames`: it renames every closure as it is made, which is slow. Errors set their `name` themselves.
  await build({ absWorkingDir: root, bundle: true, minify: true, logLevel: "error", ...options });
}

async function buildLambdas(outdir: string): Promise<void> {
  await bundle({ ...forLambda(), entryPoints: ["functions/*.ts"], outdir, outExtension: { ".js": ".mjs" } });
  for (const name of await readdir(outdir)) {
    const { size } = await stat(join(outdir, name));
    if (size > MAX_LAMBDA_BYTES) throw new Error(`${name} is ${size} bytes; a Lambda may have ${MAX_LAMBDA_BYTES}.`);
  }
}

async function buildCliAndClient(outdir: string): Promise<void> {
  await bundle({
    ...forLocalStack(),
    entryPoints: { cli: "src/cli/main.ts", client: "src/client/index.ts" },
    outdir,
    splitting: true,
    chunkNames: "chunks/[name]-[hash]",
  });
  const cli = join(outdir, "cli.js");
  const code = (await readFile(cli, "utf8")).replace(/^#!.*\n/, "");
  await rm(cli);
  await writeFile(cli, `#!/usr/bin/env node\n${code}`, { mode: 0o755 });
}

async function buildTypes(outdir: string): Promise<void> {
  const project = `${outdir}.json`;
  const compilerOptions = {
    noEmit: false,
    noCheck: true,
    declaration: true,
    emitDeclarationOnly: true,
    rootDir: join(root, "src"),
    outDir: outdir,
  };
  const files = [join(root, "src/client/index.ts")];
  await writeFile(
    project,
    JSON.stringify({ extends: join(root, "tsconfig.json"), compilerOptions, files, include: [] }),
  );
  const tsc = join(root, "node_modules/typescript/bin/tsc");
  await promisify(execFile)(process.execPath, [tsc, "--project", project]).catch((error) => {
    throw new Error(`The client's types could not be written:\n${error.stdout}${error.stderr}`);
  });
  await rm(project);
}

async function buildDashboard(outdir: string): Promise<void> {
  await bundle({
    entryPoints: { app: "src/ui/app/main.tsx", index: "src/ui/app/index.html" },
    loader: { ".html": "copy", ".svg": "dataurl" },
    outdir,
    format: "esm",
    target: "es2022",
  });
}

// A failed build leaves the last good one in place.
const scratch = join(root, "node_modules", ".cache");
await mkdir(scratch, { recursive: true });
const work = await mkdtemp(join(scratch, "spotkeeper-build-"));
const next = join(work, "dist");
await mkdir(next);
const results = await Promise.allSettled([
  buildLambdas(join(next, "functions")),
  buildCliAndClient(next),
  buildTypes(join(next, "types")),
  buildDashboard(join(next, "ui")),
]);
const failures = results.flatMap((result) => (result.status === "rejected" ? [result.reason] : []));
if (failures.length === 0) {
  await rm(join(root, "dist"), { recursive: true, force: true });
  await cp(next, join(root, "dist"), { recursive: true });
}
await rm(work, { recursive: true });
// esbuild has printed its own errors.
for (const failure of failures) if (!("errors" in failure)) console.error(failure.message);
process.exitCode = failures.length > 0 ? 1 : 0;
