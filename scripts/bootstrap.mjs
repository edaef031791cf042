// Installs what is missing and builds what is stale. Plain JavaScript, since it runs before anything is installed.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const stamp = join(root, "dist", ".inputs");
const BUILD_INPUTS = ["src", "functions", "scripts", "package.json", "package-lock.json", "tsconfig.json"];

/** @param {string} path @returns {Record<string, any>} */
function readJson(path) {
  return JSON.parse(readFileSync(join(root, path), "utf8"));
}

/** @param {string} command @param {string[]} args @returns {void} */
function run(command, args) {
  // Progress goes to stderr, which leaves stdout to the command that follows.
  const shell = command === "npm" && process.platform === "win32";
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: ["ignore", 2, 2], shell });
  if (error) console.error(`Cannot run ${command}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

/** @returns {boolean} */
function isInstalled() {
  const { dependencies, devDependencies } = readJson("package.json");
  const { packages } = readJson("package-lock.json");
  return Object.keys({ ...dependencies, ...devDependencies }).every((name) => {
    const manifest = `node_modules/${name}/package.json`;
    return existsSync(join(root, manifest)) && readJson(manifest).version === packages[`node_modules/${name}`]?.version;
  });
}

/** @param {string} path @returns {string[]} */
function filesIn(path) {
  if (!statSync(join(root, path)).isDirectory()) return [path];
  return readdirSync(join(root, path)).flatMap((name) => filesIn(join(path, name)));
}

/** @returns {string} */
function hashInputs() {
  const hash = createHash("sha256");
  for (const path of BUILD_INPUTS.flatMap(filesIn).sort()) hash.update(path).update(readFileSync(join(root, path)));
  return hash.digest("hex");
}

const [major, minor] = process.versions.node.split(".").map(Number);
if (major < 20 || (major === 20 && minor < 19)) {
  console.error(`spotkeeper needs Node 20.19 or later, and this is ${process.version}.`);
  process.exit(1);
}

if (!isInstalled()) {
  console.error("Installing dependencies...");
  const flags = ["--include=dev", "--ignore-scripts", "--no-save", "--no-audit", "--no-fund", "--loglevel=error"];
  // When npm prepares a git dependency, the settings of the outer install are still in the environment.
  run("npm", ["install", ...flags, "--global=false", "--dry-run=false"]);
}

const inputs = hashInputs();
if (process.argv.includes("--force") || !existsSync(stamp) || readFileSync(stamp, "utf8") !== inputs) {
  console.error("Building...");
  run(process.execPath, ["--import", "tsx", "scripts/build.ts"]);
  writeFileSync(stamp, inputs);
}
