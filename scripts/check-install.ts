// Installs the package as a user would, outside the checkout, and runs its main jobs.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { cp, mkdir, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { dependencies } from "../package.json";
import { packageRoot } from "../src/lib/package-root.ts";
import { unpinnedSdk } from "./sdk-pins.ts";

const root = packageRoot();
const env = {
  // `npm run` passes this checkout's paths down in npm_ variables, and they would steer the installs.
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_(package|config_local)/.test(name))),
  AWS_ACCESS_KEY_ID: "local",
  AWS_SECRET_ACCESS_KEY: "local",
  AWS_REGION: "us-east-1",
  AWS_EC2_METADATA_DISABLED: "true",
};

const FLEET = `name: web
spec:
  iam_fleet_role: arn:aws:iam::111122223333:role/fleet
  target_capacity: 2
  launch_specification:
    - { ami: ami-0123456789abcdef0, instance_type: m5.large }
`;

const USES_CLIENT = `import { Spotkeeper } from "spotkeeper";
const client = new Spotkeeper({ endpoint: process.argv[2] });
console.log(JSON.stringify(await client.fleets.get("web")));
`;

async function run(cwd: string, command: string, ...args: string[]): Promise<string> {
  const { stdout } = await promisify(execFile)(command, args, { cwd, env, timeout: 600_000 }).catch((error) => {
    throw new Error(`${error.message}${error.stdout}`);
  });
  return stdout;
}

async function tarball(work: string): Promise<string> {
  const [{ filename }] = JSON.parse(await run(root, "npm", "pack", "--json", "--pack-destination", work));
  return join(work, filename);
}

/** A repository of the files as they are now, so that the check also sees what is not yet committed. */
async function gitUrl(work: string): Promise<string> {
  const repository = join(work, "repository");
  const listed = await run(root, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  for (const path of listed.split("\0")) {
    if (path && existsSync(join(root, path))) await cp(join(root, path), join(repository, path));
  }
  await run(repository, "git", "init", "--quiet");
  await run(repository, "git", "add", ".");
  const author = ["-c", "user.name=check", "-c", "user.email=check@example.com", "-c", "commit.gpgsign=false"];
  await run(repository, "git", ...author, "commit", "--quiet", "--message", "Check");
  return `git+${pathToFileURL(repository)}`;
}

async function withLocalStack(project: string, bin: string, use: (url: string) => Promise<void>): Promise<void> {
  const args = ["local", "--port", "0", "--ec2-port", "0", "--data", "data"];
  const child = spawn(bin, args, { cwd: project, env, stdio: ["ignore", "pipe", "inherit"], timeout: 120_000 });
  const closed = once(child, "close");
  try {
    for await (const line of createInterface({ input: child.stdout })) {
      const url = /^ready (\S+)/.exec(line)?.[1];
      if (url) return await use(url);
    }
    assert.fail("`spotkeeper local` ended before it was ready.");
  } finally {
    child.kill();
    child.stdout.resume();
    await closed;
  }
}

async function checkGameDay(sim: (...args: string[]) => Promise<string>): Promise<void> {
  const [victim] = JSON.parse(await sim("interrupt", "web")).instance_ids;
  const [{ noticed, endedBy }] = JSON.parse(await sim("instances", victim));
  assert.ok(noticed || endedBy === "interruption", `${victim} was not interrupted.`);
  assert.equal(JSON.parse(await sim("reset")).ok, true);
}

async function check(source: (work: string) => Promise<string>, work: string): Promise<void> {
  const project = join(work, "project");
  await mkdir(project);
  await writeFile(join(project, "package.json"), '{"private": true}');
  await writeFile(join(project, "web.yaml"), FLEET);
  await writeFile(join(project, "client.mjs"), USES_CLIENT);
  await run(
    project,
    "npm",
    "install",
    "--no-audit",
    "--no-fund",
    "--prefer-offline",
    "--package-lock",
    await source(work),
  );
  const lockfile = JSON.parse(await readFile(join(project, "package-lock.json"), "utf8"));
  assert.deepEqual(unpinnedSdk(lockfile, dependencies), [], "The install took parts of the SDK that are not pinned.");
  const bin = join(project, "node_modules", ".bin", "spotkeeper");
  const installed = join(project, "node_modules", "spotkeeper");
  const before = await readdir(installed, { recursive: true });
  for (const file of ["ui/app.js", "ui/app.css", "ui/index.html", "types/client/index.d.ts"]) {
    assert.ok(before.includes(join("dist", file)), `dist/${file} is not in the package.`);
  }

  await withLocalStack(project, bin, async (url) => {
    await run(project, bin, "apply", "web.yaml", "--yes", "--endpoint", url);
    await run(project, bin, "plan", "web.yaml", "--detailed-exitcode", "--endpoint", url);
    assert.match(await run(project, process.execPath, "client.mjs", url), /"phase":"active"/);
    await checkGameDay((...args) => run(project, bin, "sim", ...args, "--json", "--endpoint", url));
  });
  const deployment = JSON.parse(await run(project, bin, "deploy", "--dry-run", "--json"));
  assert.equal(
    deployment.zips.length,
    (await readdir(join(root, "functions"))).filter((name) => name.endsWith(".ts")).length,
  );
  assert.deepEqual(await readdir(installed, { recursive: true }), before, "The package wrote into itself.");
}

const sources = { "npm pack": tarball, "a git URL": gitUrl };
let failed = 0;
for (const [name, source] of Object.entries(sources)) {
  const work = await mkdtemp(join(tmpdir(), "spotkeeper-install-"));
  try {
    await check(source, work);
    console.log(`ok: installed from ${name}`);
  } catch (error) {
    failed += 1;
    console.log(`failed: installed from ${name}\n${error}`);
  } finally {
    await rm(work, { recursive: true, force: true });
  }
}
console.log(`${Object.keys(sources).length - failed} passed, ${failed} failed`);
process.exitCode = failed > 0 ? 1 : 0;
