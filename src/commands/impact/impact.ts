// What a change takes and what it costs in data. Only one that launches instances in place of others, or for the
// first time, asks AWS anything.

import { needsNewFleet } from "../../core/decide.ts";
import { forecast, instancesIn, type Machine, type Takeover } from "../../core/rollout/forecast.ts";
import { isUnderWay } from "../../core/rollout/roll.ts";
import { groupBy } from "../../lib/collections.ts";
import { capacityOf, SLACK } from "../../model/capacity.ts";
import { countIn } from "../../model/observation.ts";
import type { Reason } from "../../model/reason.ts";
import { endsExcess } from "../../spec/index.ts";
import type { Preview } from "../preview.ts";
import type { Account } from "./account.ts";
import { type DataLoss, dataLossOf, type LostVolume } from "./data-loss.ts";
import { type Facts, familyOf, gatherFacts } from "./facts.ts";
import { handoverNotes, shortageWarnings } from "./handover.ts";
import { alarmObstacles, obstaclesTo } from "./obstacles.ts";
import { againstQuotas, type QuotaUse } from "./quota.ts";
import { type Running, runningFleets } from "./running.ts";
import { isRefresh, machinesOf, outdatedBy, takeoverOf } from "./takeover.ts";

export interface Impact {
  rollout: {
    batches: number;
    old_instances: number;
    peak_instances: number;
    wanted: number;
    least_ready: number;
  } | null;
  quotas: QuotaUse[];
  lost_volumes: LostVolume[];
  warnings: Reason[];
  unchecked: { subject: string; reason: string }[];
  notes: string[];
}

export const NO_IMPACT: Impact = {
  rollout: null,
  quotas: [],
  lost_volumes: [],
  warnings: [],
  unchecked: [],
  notes: [],
};

export async function impactOf(account: Account, previewed: Preview): Promise<Impact> {
  const { resource, desired, decision } = previewed;
  const { spec, policy } = desired;
  const running = runningFleets(previewed);
  const serving = running.find(({ fleet }) => fleet.role === "serving");
  if (!needsNewFleet(decision) && !isRefresh(previewed)) return serving ? ofScaleIn(previewed, serving) : NO_IMPACT;

  const failures = new Map<string, string>();
  const subject = { spec, runningSpecs: running.map((one) => one.spec), instances: serving?.instances ?? [] };
  const facts = await gatherFacts(account, subject, { asker: `${resource.kind}/${resource.name}`, failures });
  if (facts.launches.some((launch) => launch.instance_requirements && !familyOf(spec, launch)))
    failures.set("the vCPUs of types that EC2 chooses", "InstanceRequirements");
  const unchecked = [...failures].sort().map(([subject, reason]) => ({ subject, reason }));

  const takeover = takeoverOf(previewed, running, facts);
  const machines = machinesOf(spec, facts);
  const quota = againstQuotas(takeover, machines, facts);
  const loss = serving && policy.terminatesInstances ? lossIn(serving, takeover, previewed, facts) : undefined;
  return {
    rollout: rolloutOf(takeover, machines, resource.rollout?.progress?.ready),
    quotas: quota.uses,
    lost_volumes: loss?.volumes ?? [],
    warnings: [
      ...obstaclesTo(spec, facts),
      ...alarmObstacles(facts, serving !== undefined),
      ...quota.warnings,
      ...shortageWarnings(takeover, spec, serving),
      ...(loss?.warnings ?? []),
    ],
    unchecked,
    notes: [
      ...(serving ? handoverNotes(takeover, policy, serving.fleet.id) : []),
      ...(loss?.notes ?? []),
      ...(isUnderWay(resource) ? ["Instances are coming and going now, so the numbers are estimates."] : []),
      ...uncheckedNotes(unchecked),
    ],
  };
}

/** The worst of each figure, whichever pools EC2 chooses. */
function rolloutOf(
  takeover: Takeover,
  machines: readonly Machine[],
  readyNow = Number.POSITIVE_INFINITY,
): Impact["rollout"] {
  const forecasts = machines.map((machine) => forecast(takeover, machine));
  if (takeover.manner === "refresh" && takeover.old.length === 0) return null;
  return {
    batches: Math.max(...forecasts.map(({ batches }) => batches)),
    old_instances: instancesIn(takeover.old),
    peak_instances: Math.max(...forecasts.map(({ peakInstances }) => peakInstances)),
    wanted: takeover.wanted.total,
    least_ready: Math.min(Math.floor(readyNow), ...forecasts.map(({ leastReady }) => leastReady)),
  };
}

/** A stopped instance has no capacity, but it has its disks. */
function lossIn(serving: Running, takeover: Takeover, { desired }: Preview, facts: Facts): DataLoss {
  const isRefreshed = takeover.manner === "refresh";
  const instances = serving.instances.filter(isRefreshed ? outdatedBy(desired, serving, facts) : () => true);
  const stopped = isRefreshed ? [] : instances.filter(({ state }) => state.startsWith("stop"));
  const count = instancesIn(takeover.old) + stopped.length;
  return dataLossOf({ count, instances, spec: serving.spec, rootDevices: serving.fleet.applied.rootDevices }, facts);
}

/** Judged from the spec alone, and worth a word only where more than routine root volumes go. */
function ofScaleIn({ resource, desired, decision }: Preview, serving: Running): Impact {
  const { fleet, spec, instances } = serving;
  const isLowered = decision.changes.some(({ path }) => path === "target_capacity") && endsExcess(desired.spec);
  const fulfilled = (fleet.observed?.fulfilled ?? 0) - fleet.applied.cover;
  if (!isLowered || desired.capacity.total >= Math.min(fulfilled, fleet.observed?.target ?? capacityOf(spec).total))
    return NO_IMPACT;
  const share = (fulfilled - desired.capacity.total) / fulfilled;
  const count = Math.floor(countIn(resource.pools) * share + SLACK);
  const { volumes, warnings } = dataLossOf({ count, instances, spec, rootDevices: fleet.applied.rootDevices });
  return { ...NO_IMPACT, lost_volumes: volumes, warnings };
}

function uncheckedNotes(unchecked: Impact["unchecked"]): string[] {
  const parts = [...groupBy(unchecked, ({ reason }) => reason)].map(
    ([reason, all]) => `${all.map(({ subject }) => subject).join(", ")} (${reason})`,
  );
  return parts.length > 0 ? [`Could not check ${parts.join("; ")}. That blocks nothing.`] : [];
}
