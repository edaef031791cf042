// Has actionlint judge the example workflow, and ShellCheck the scripts in it.
import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { packageRoot } from "../../src/lib/package-root.ts";
import { install } from "../tools/install.ts";
import { type Finished, run } from "../tools/process.ts";
import type { Report } from "./report.ts";

/** Each shows that one of the judge's rules is really at work on this file. */
const BREAKAGES = [
  { what: "a misspelt permission", from: "pull-requests: write", to: "pull-request: write", rule: "permissions" },
  {
    what: "a title pasted into a script",
    from: "npm ci",
    to: `echo \${{ github.event.pull_request.title }}`,
    rule: "expression",
  },
  { what: "an unquoted variable", from: '"$GITHUB_STEP_SUMMARY"', to: "$GITHUB_STEP_SUMMARY", rule: "shellcheck" },
];

export async function judgeWorkflow(report: Report, scratch: string): Promise<void> {
  const bin = join(await install("actionlint"), "bin");
  const example = await readFile(join(packageRoot(), "examples", "github-actions.yml"), "utf8");

  async function lint(text: string): Promise<Finished> {
    await writeFile(join(scratch, "fleets.yml"), text);
    const args = ["-no-color", "-shellcheck", join(bin, "shellcheck"), "fleets.yml"];
    return run(join(bin, "actionlint"), args, { cwd: scratch, env: { PATH: bin } });
  }

  await report.check("actionlint accepts the example workflow", async () => {
    assert.deepEqual(await lint(example), { code: 0, stdout: "", stderr: "" });
  });
  for (const { what, from, to, rule } of BREAKAGES) {
    await report.check(`actionlint refuses it with ${what}`, async () => {
      const { code, stdout } = await lint(example.replace(from, () => to));
      assert(code === 1 && stdout.includes(`[${rule}]`), `It exited with ${code}: ${stdout}`);
    });
  }
}
