// Has other people's tools judge spotkeeper. Arguments pick judges; the default is all of them.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { install, type Tool } from "../tools/install.ts";
import { judgeExport } from "./export.ts";
import { judgeWithMoto } from "./moto.ts";
import { judgePackage } from "./package.ts";
import { type Judge, Report } from "./report.ts";
import { judgeWithTerraform } from "./terraform.ts";
import { judgeWorkflow } from "./workflow.ts";

const JUDGES: Record<string, { tools: Tool[]; judge: Judge }> = {
  terraform: { tools: ["opentofu"], judge: judgeWithTerraform },
  moto: { tools: ["moto"], judge: judgeWithMoto },
  export: { tools: ["opentofu", "moto"], judge: judgeExport },
  package: { tools: ["cfn-lint", "node"], judge: judgePackage },
  workflow: { tools: ["actionlint"], judge: judgeWorkflow },
};

async function judgeAll(report: Report, names: string[]): Promise<void> {
  const chosen = names.map((name) => {
    const entry = Object.hasOwn(JUDGES, name) ? JUDGES[name] : undefined;
    if (!entry) throw new Error(`There is no judge "${name}". Choose from ${Object.keys(JUDGES).join(", ")}.`);
    return { name, ...entry };
  });
  for (const tool of chosen.flatMap(({ tools }) => tools)) await install(tool);
  // Each judge spends most of its time waiting, so they run side by side.
  await Promise.all(
    chosen.map(async ({ name, judge }) => {
      const scratch = await mkdtemp(join(tmpdir(), `spotkeeper-${name}-`));
      await judge(report, scratch).catch((error) => report.fail(`the ${name} checks run to their end`, error));
      await rm(scratch, { recursive: true, force: true });
    }),
  );
}

process.env.AWS_EC2_METADATA_DISABLED = "true";
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";
const report = new Report();
const asked = process.argv.slice(2);
await judgeAll(report, asked.length > 0 ? asked : Object.keys(JUDGES)).catch((error) =>
  report.fail("setting up", error),
);
console.log(`${report.passed} passed, ${report.failed} failed`);
process.exitCode = report.failed > 0 ? 1 : 0;
