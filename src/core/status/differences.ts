// Every difference between the newest spec and what EC2 was last seen to have, with whose doing it is.
import { CAPACITY_FIELDS, capacityOf, isCapacityField } from "../../model/capacity.ts";
import type { Serving } from "../../model/fleet.ts";
import { isDead } from "../../model/observation.ts";
import { isBlocked, isMovingInstances, type Resource, servingOf } from "../../model/resource.ts";
import { pinned } from "../../model/templates.ts";
import { type Change, settingAt, settingChanges } from "../../spec/index.ts";
import { type Assessment, assess } from "../assess.ts";
import { isOurSetting } from "../drift/settings.ts";
import { overlookedEdits } from "../edits.ts";
import { newestGoal } from "../goal.ts";
import type { World } from "../world.ts";

export interface Difference {
  path: string;
  desired: unknown;
  observed: unknown;
  kind: "edit" | "drift" | "ignored" | "temporary";
  remark: string;
}

/** Drift that is in no field of the fleet, by its reason. */
const SUBJECTS: Readonly<Record<string, string>> = {
  InstanceTagsChanged: "instance tags",
  InstanceSettingsChanged: "instance settings",
  InstanceSettingsNotSet: "instance settings",
  ScalingChanged: "autoscaling",
  TemplateDeleted: "launch template",
  FleetInError: "fleet's activity",
};

const THEIRS = "Someone else sets it, so it is left as it is.";

/** `world` holds the stored read-back, while that is as new as the applied spec. */
export function differencesOf(resource: Resource, world: World): Difference[] {
  const fleet = servingOf(resource);
  if (resource.deleting)
    return ofFleet(null, resource.fleets.length > 0 ? "running" : null, "edit", "It is being deleted.");
  if (!fleet?.observed)
    return ofFleet("running", null, "edit", isBlocked(resource) ? "It could not be made." : "It is not made yet.");
  const assessment = assess(resource, fleet, newestGoal(resource, world), world);
  const edits = editsOf(resource, fleet, assessment);
  if (isDead(fleet.observed)) {
    const remark = resource.drift?.message ?? "It has ended.";
    return [
      ...(fleet.state === "ended" ? [] : ofFleet("running", fleet.observed.reportedState, "drift", remark)),
      ...edits,
    ];
  }
  const drift = assessment.decision.drift.filter(({ path }) => !isCapacityField(path));
  const all = [
    ...edits,
    ...capacities(resource, fleet, assessment),
    ...drift.map((change) => rowOf(change, "drift", driftRemark(assessment, change.path))),
    ...ignored(resource, assessment).map((change) => rowOf(change, "ignored", THEIRS)),
  ];
  const rows = all.filter(({ path }, index) => all.findIndex((other) => other.path === path) === index);
  return [...rows, ...ofInstances(resource, rows)];
}

function ofFleet(
  desired: string | null,
  observed: string | null,
  kind: Difference["kind"],
  remark: string,
): Difference[] {
  return desired === observed ? [] : [{ path: "fleet", desired, observed, kind, remark }];
}

function rowOf({ path, from, to }: Change, kind: Difference["kind"], remark: string): Difference {
  return { path, desired: to, observed: from, kind, remark };
}

function driftRemark({ desired }: Assessment, path: string): string {
  if (desired.policy.conceded?.includes(settingAt(path)))
    return "Changed outside, and contested. Repairs are held off.";
  return `Changed outside. ${desired.policy.heals ? "It is put back." : "It stays, as drift_policy is report."}`;
}

function editsOf(resource: Resource, { id }: Serving, { decision, desired }: Assessment): Difference[] {
  const { generation } = resource.desired;
  const state = isBlocked(resource) ? "has failed" : resource.paused ? "waits for a resume" : "is being applied";
  const remark = `Generation ${generation} ${state}.`;
  // Policy is always the newest spec's, so an edit of it is never outstanding.
  const rows = decision.edits
    .filter((change) => change.class !== "local")
    .map((change) => rowOf(change, "edit", change.forces_replacement ? `${remark} This needs a new fleet.` : remark));
  return desired.tainted ? [...ofFleet("replaced", id, "edit", remark), ...rows] : rows;
}

/** The record has these from every pass, so they need no read-back. */
function capacities(resource: Resource, fleet: Serving, assessment: Assessment): Difference[] {
  const { desired } = assessment;
  const { target = 0, onDemandTarget = 0 } = fleet.observed ?? {};
  const [declared, expected] = [capacityOf(desired.spec), capacityOf(assessment.current?.expected ?? desired.spec)];
  const seen = { total: target, onDemand: onDemandTarget };
  return (["total", "onDemand"] as const).flatMap((part): Difference[] => {
    const row = { path: CAPACITY_FIELDS[part], desired: declared[part], observed: seen[part] };
    const { source } = desired.capacity;
    const isTheirs = desired.policy.ignored.includes(row.path) && !desired.policy.conceded?.includes(row.path);
    const isMoved = !isTheirs && seen[part] !== expected[part] && resource.drift !== undefined;
    if (isMoved) return [{ ...row, desired: expected[part], kind: "drift", remark: driftRemark(assessment, row.path) }];
    if (seen[part] === declared[part]) return [];
    if (isMovingInstances(resource)) return [{ ...row, kind: "temporary", remark: "A rollout sets it for now." }];
    if (fleet.applied.cover > 0) return [{ ...row, kind: "temporary", remark: "It includes the On-Demand cover." }];
    if (isTheirs)
      return [{ ...row, kind: "ignored", remark: source === "autoscaler" ? "The autoscaler sets it." : THEIRS }];
    if (source === "spec") return [{ ...row, kind: "edit", remark: "It is being changed." }];
    return [
      {
        ...row,
        kind: "temporary",
        remark: `${source === "override" ? "An override" : "The schedule"} sets it for now.`,
      },
    ];
  });
}

function ignored({ templates }: Resource, { desired, current }: Assessment): Change[] {
  const { live, mutable = [] } = current ?? {};
  const isTheirs = (name: string): boolean => desired.policy.ignored.includes(name) && !isCapacityField(name);
  const changed = mutable.flatMap(({ name }) =>
    live && current && isTheirs(name) && !isOurSetting(name, live, current)
      ? settingChanges(name, live.spec, pinned(desired.spec, templates))
      : [],
  );
  const unapplied = current ? overlookedEdits(desired, current) : [];
  const isSeen = (name: string): boolean => live !== undefined && mutable.some((setting) => setting.name === name);
  return [...changed, ...unapplied.filter(({ path }) => isTheirs(settingAt(path)) && !isSeen(settingAt(path)))];
}

/** Recorded drift always has a row, even while no read-back can show its values. */
function ofInstances({ drift, outdatedTemplates }: Resource, rows: readonly Difference[]): Difference[] {
  const subject =
    drift && (SUBJECTS[drift.reason] ?? (rows.some(({ kind }) => kind === "drift") ? undefined : "settings"));
  const told = (path: string, kind: Difference["kind"], remark: string): Difference => {
    return { path, desired: "as declared", observed: "different", kind, remark };
  };
  return [
    ...(drift && subject ? [told(subject, "drift", drift.message)] : []),
    ...(outdatedTemplates ? [told("instances' template version", "temporary", outdatedTemplates)] : []),
  ];
}
