// The linter holds the layers. This checks that it does, with an import from each layer into every other.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";

const WORKFLOW = ["aws", "core", "lib", "model", "runtime", "spec", "store"];
const MAY_IMPORT: Record<string, string[]> = {
  lib: [],
  runtime: [],
  spec: ["lib"],
  model: ["lib", "spec"],
  core: ["lib", "model", "spec"],
  store: ["lib", "model", "runtime", "spec"],
  aws: ["lib", "model", "runtime"],
  backends: ["aws", "lib", "model", "spec"],
  workflow: WORKFLOW,
  watch: [...WORKFLOW, "workflow"],
  commands: [...WORKFLOW, "watch", "workflow"],
  api: [...WORKFLOW, "commands", "watch", "workflow"],
  simulator: ["lib"],
};
const ON_A_USERS_MACHINE = ["cli", "client", "convert", "demo", "deploy", "export", "files", "local", "smoke", "ui"];
const folders = readdirSync("src");

/** Those of the files whose one import the linter lets through. */
function allowed(imports: Record<string, string>): string[] {
  const root = mkdtempSync(join(tmpdir(), "spotkeeper-layers-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const { linter, overrides } = JSON.parse(readFileSync("biome.json", "utf8"));
  writeFileSync(join(root, "biome.json"), JSON.stringify({ linter, overrides }));
  for (const [path, source] of Object.entries(imports)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), `import type { A } from "${source}";\nexport type B = A;\n`);
  }
  const biome = createRequire(import.meta.url).resolve("@biomejs/biome/bin/biome");
  const args = [biome, "lint", "--reporter=github", "--max-diagnostics=none", "src"];
  const { stdout } = spawnSync(process.execPath, args, { cwd: root, encoding: "utf8" });
  const refusals = stdout.split("\n").filter((line) => line.includes("noRestrictedImports"));
  return Object.keys(imports).filter((path) => !refusals.some((line) => line.includes(path)));
}

test("everything in src is in a layer", () => {
  expect(folders.toSorted()).toEqual([...Object.keys(MAY_IMPORT), ...ON_A_USERS_MACHINE].sort());
});

test.each([
  ["", "../"],
  ["deep/", "../../"],
])("imports run one way, types included, from %j", (folder, up) => {
  const pairs = Object.keys(MAY_IMPORT).flatMap((from) => folders.filter((to) => to !== from).map((to) => [from, to]));
  const imports = Object.fromEntries(
    pairs.map(([from, to]) => [`src/${from}/${folder}${to}.ts`, `${up}${to}/digest.ts`]),
  );
  const expected = Object.entries(MAY_IMPORT).flatMap(([from, all]) =>
    all.map((to) => `src/${from}/${folder}${to}.ts`),
  );
  expect(allowed(imports).sort()).toEqual(expected.sort());
});

test("the core imports nothing that can do I/O", () => {
  const sources = ["node:fs", "node:fs/promises", "p-map", "@aws-sdk/client-ec2", "../lib/package-root.ts"];
  const imports = Object.fromEntries(sources.map((source, index) => [`src/core/${index}.ts`, source]));
  expect(allowed({ ...imports, "src/core/pure.ts": "../lib/collections.ts" })).toEqual(["src/core/pure.ts"]);
});
