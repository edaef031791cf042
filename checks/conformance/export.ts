// Spotkeeper runs and exports the samples once. The two forms are then judged side by side.
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import pMap from "p-map";
import { checkGroups } from "./export-group.ts";
import { checkImports, checkText } from "./export-import.ts";
import { runSamples } from "./export-samples.ts";
import type { Report } from "./report.ts";
import { withStack } from "./stack.ts";

export function judgeExport(report: Report, scratch: string): Promise<void> {
  // EC2 may describe prices and requirements otherwise than they were sent, and that must replace nothing.
  const behaviour = { fillRequirementDefaults: true, priceFormat: "six-decimals" } as const;
  return withStack({ simulator: { callLogLimit: 100_000, behaviour } }, async (session) => {
    const samples = await runSamples(session);
    const exported = await pMap(samples, ({ kind, name }) => session.client.of(kind).export(name), { concurrency: 4 });
    const parts: Record<string, (directory: string) => Promise<void>> = {
      import: (directory) => checkImports(report, session, exported, directory),
      group: (directory) => checkGroups(report, exported, directory),
      text: (directory) => checkText(report, directory),
    };
    await pMap(Object.entries(parts), async ([name, check]) => {
      await mkdir(join(scratch, name));
      await check(join(scratch, name)).catch((error) => report.fail(`the ${name} checks run to their end`, error));
    });
  });
}
