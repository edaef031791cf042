// Spotkeeper runs each sample, exports it and releases it. OpenTofu must then take it over without changing it.
import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import fc from "fast-check";
import type { Export } from "../../src/client/index.ts";
import { declare, script } from "../../src/export/hcl.ts";
import { toHcl } from "../../src/export/index.ts";
import { install } from "../tools/install.ts";
import { initOpenTofu, type OpenTofu } from "../tools/opentofu.ts";
import { mustRun } from "../tools/process.ts";
import { withCloudWatch } from "./cloudwatch-bridge.ts";
import type { Report } from "./report.ts";
import type { Session } from "./stack.ts";
import { assertSameSchedules } from "./terraform-scaling.ts";

interface Change {
  address: string;
  change: { actions: string[]; importing?: { id: string }; before: Values | null; after: Values | null };
}
type Values = Record<string, unknown>;

export function checkImports(
  report: Report,
  session: Session,
  samples: readonly Export[],
  scratch: string,
): Promise<void> {
  return withCloudWatch(session.stack.simulator, async (cloudwatch) =>
    takeOver(report, session, samples, await initOpenTofu(scratch, session.stack.ec2Url, cloudwatch), scratch),
  );
}

async function takeOver(
  report: Report,
  { stack, client }: Session,
  samples: readonly Export[],
  tofu: OpenTofu,
  scratch: string,
): Promise<void> {
  const { simulator } = stack;
  const ids = new Map<string, string>();
  for (const sample of samples) {
    const { kind, name } = sample;
    await writeFile(join(scratch, `${name}.tf`), toHcl(sample, "terraform").hcl);
    ids.set(name, (await client.of(kind).release(name)).id);
  }
  await report.check("the exports are laid out as `tofu fmt` would", () =>
    tofu.mustRun("fmt", "-check", "-diff", ...samples.map(({ name }) => `${name}.tf`)),
  );

  const callsBefore = simulator.calls.length;
  await tofu.mustRun("plan", "-out=saved", "-parallelism=100");
  const changes: Change[] = JSON.parse(await tofu.mustRun("show", "-json", "saved")).resource_changes;
  for (const { name } of samples) {
    await report.check(`${name}: its export imports with no change`, () => {
      const own = changes.find(({ change }) => change.importing?.id === ids.get(name));
      assert(own, "It is not imported.");
      assert.deepEqual(changed(own), []);
    });
  }
  const isNew = ({ change }: Change): boolean => change.actions.join() === "create";
  await report.check("so do the templates, targets, policies and alarms", () => {
    const parts = changes.filter((one) => !one.address.startsWith("aws_spot_") && !isNew(one));
    assert.equal(new Set(parts.map(({ address }) => address.split(".")[0])).size, 4);
    assert.deepEqual(parts.flatMap(changed), []);
  });

  await tofu.mustRun("apply", "-parallelism=100", "saved");
  await report.check("applying them writes only the scheduled actions that take over, and a target for those", () => {
    const writes = simulator.calls.slice(callsBefore).filter(({ action }) => !/^(Describe|List|Get)/.test(action));
    const others = writes.filter(({ action }) => action !== "PutScheduledAction");
    assert.deepEqual(
      others.map(({ action, input }) => [action, (input as Values).ResourceId]),
      [["RegisterScalableTarget", `spot-fleet-request/${ids.get("office-hours")}`]],
    );
  });
  await report.check("those actions set the same bounds at the same times as the schedules did", () => {
    const scheduled = samples.find(({ name }) => name === "scaling_scheduled");
    assert(scheduled);
    assertSameSchedules(simulator, ids.get(scheduled.name) ?? "", scheduled);
  });
  await report.check("the next plan is empty", async () => {
    const { code, stdout } = await tofu.run("plan", "-detailed-exitcode", "-parallelism=100");
    assert.equal(code, 0, stdout.slice(-6000));
  });
}

function changed({ address, change: { actions, before, after } }: Change): string[] {
  if (actions.join() === "no-op") return [];
  const differences = Object.keys({ ...before, ...after })
    .map((key) => [key, JSON.stringify(before?.[key]), JSON.stringify(after?.[key])])
    .filter(([, from, to]) => from !== to && to !== undefined);
  // These are Terraform's own, and the next check shows that storing them calls nothing.
  if (actions.join() === "update" && differences.map(([key]) => key).join() === "timeouts") return [];
  return [`${address}: ${actions}`, ...differences.map(([key, from, to]) => `${key}: ${from} -> ${to}`)];
}

export function checkText(report: Report, scratch: string): Promise<void> {
  return report.check("OpenTofu reads 2,000 awkward strings back as they were", () => assertText(scratch));
}

/** With no provider, which is what takes OpenTofu its time. */
async function assertText(scratch: string): Promise<void> {
  const pieces = fc.constantFrom(...'$$%%{{}~"\\\n\n\r\t a#é😀\u202e\u{e0001}', "EOT", "u007b");
  const texts = fc.sample(fc.string({ unit: pieces, maxLength: 8 }), { seed: 1, numRuns: 1_000 });
  const all = [...texts, ...texts.map((text) => `${text}\n`)];
  const value = all.map((text) => ({ script: script(text), map: { [text]: text } }));
  const written = declare({ type: "x", label: "x", body: { value } });
  await writeFile(join(scratch, "text.tf"), `${written.replace('resource "x" "x"', 'output "all"')}\n`);
  const program = join(await install("opentofu"), "bin", "tofu");
  const options = { cwd: scratch, env: { PATH: process.env.PATH, HOME: scratch, CHECKPOINT_DISABLE: "1" } };
  await mustRun(program, ["apply", "-auto-approve"], options);
  const read = JSON.parse(await mustRun(program, ["output", "-json", "all"], options));
  for (const [index, text] of all.entries()) assert.deepEqual(read[index], { script: text, map: { [text]: text } });
}
