// Edits come from two specs alone, so nothing that EC2 fills in or respells can look like one.
import {
  type Change,
  diffSpecs,
  fillUnread,
  removesReportedDefault,
  type Spec,
  settingAt,
  templateConfigsOf,
} from "../spec/index.ts";
import type { Goal } from "./goal.ts";
import type { Current } from "./inputs.ts";

type Baseline = Pick<Current, "applied" | "unread" | "rootDevices">;

export function editsOf({ spec, policy }: Goal, { applied, unread, rootDevices }: Baseline): Change[] {
  if (spec === applied) return [];
  const changes = unread
    ? diffSpecs(fillUnread(applied, spec, unread), spec, { rootDevices }).filter((one) => !removesReportedDefault(one))
    : diffSpecs(applied, spec, { rootDevices });
  // Whoever owns a fleet's templates cannot give it its first, or take its last.
  const ignored = policy.ignored.filter(
    (name) => name !== "launch_template_config" || usesTemplates(spec) === usesTemplates(applied),
  );
  return changes.filter(({ path }) => !ignored.includes(settingAt(path)));
}

/** Differences that count for nothing: in fields that someone else owns, or that an import could not read. */
export function overlookedEdits(desired: Goal, current: Baseline): Change[] {
  const counted = new Set(editsOf(desired, current).map(({ path }) => path));
  const all = diffSpecs(current.applied, desired.spec, { rootDevices: current.rootDevices });
  return all.filter(({ path }) => !counted.has(path));
}

function usesTemplates(spec: Spec): boolean {
  return templateConfigsOf(spec).length > 0;
}
