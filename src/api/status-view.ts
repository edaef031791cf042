// The part of a status that says whether all is well, how old the figures are, and which instances there are.
import { lastObserved } from "../commands/preview.ts";
import { mergedPools } from "../core/fleet/count.ts";
import { differencesOf } from "../core/status/differences.ts";
import { fleetSummaries } from "../core/status/fleets.ts";
import { freshnessOf } from "../core/status/freshness.ts";
import type { Trouble } from "../core/status/trouble.ts";
import { troublesOf } from "../core/status/troubles.ts";
import { type Verdict, verdictOf } from "../core/status/verdict.ts";
import { waitingOf } from "../core/status/waiting.ts";
import { hasId } from "../model/fleet.ts";
import { countIn, listedInstances, type ReadBack } from "../model/observation.ts";
import { billedPools, type Resource as Stored } from "../model/resource.ts";
import type { Coverage } from "../model/stack.ts";
import type { SpecLookup } from "../store/documents.ts";
import { type CorePorts, worldOf } from "../workflow/world.ts";
import { timeOf } from "./capacity-view.ts";
import type { Cause, Resource, Verdict as VerdictView } from "./model.ts";

const MAX_DIFFERENCES = 200;

/** What a status is made from, besides the record. */
export interface Sources {
  specs: SpecLookup;
  scan: Coverage;
  /** Absent in a list. Its `readBack` is absent until there has been one. */
  whole?: { readBack?: ReadBack };
}

type Told = "verdict" | "observed_at" | "stale" | "waiting" | "differences" | "fleets" | "kept" | "instances";

export function statusView(
  ports: CorePorts,
  record: Stored,
  { specs, scan, whole }: Sources,
): Pick<Resource["status"], Told> {
  const observations = lastObserved(record, whole?.readBack);
  const world = worldOf(ports, specs, { observedAt: ports.now(), observations });
  const { observedAt, isStale } = freshnessOf(record, scan, ports.scanSilenceMs, world.now);
  const waiting = waitingOf(record, world);
  const listed = whole?.readBack && listedInstances(whole.readBack);
  const generations = new Map(record.fleets.filter(hasId).map(({ id, generation }) => [id, generation]));
  const pools = mergedPools(billedPools(record));
  return {
    verdict: verdictView(verdictOf(record, troublesOf(record, world, { isStale }))),
    observed_at: observedAt === undefined ? null : timeOf(observedAt),
    stale: isStale,
    waiting: waiting ? { ...waiting, until: waiting.until === undefined ? null : timeOf(waiting.until) } : null,
    differences: whole && differencesOf(record, world).slice(0, MAX_DIFFERENCES),
    fleets: fleetSummaries(record).map((fleet) => ({
      ...fleet,
      generation: generations.get(fleet.id),
      instances: whole && (listed?.get(fleet.id) ?? []),
    })),
    kept: record.kept.map(({ id }) => ({ id, instances: whole && (listed?.get(id) ?? []) })),
    instances: { billed: countIn(pools), stopped: record.stopped ?? 0, kept: countIn(record.keptPools), pools },
  };
}

export function verdictView({ level, label, cause }: Verdict): VerdictView {
  return { level, label, cause: cause ? causeView(cause) : null };
}

export function causeView({ reason, message, fix, pools, says }: Trouble): Cause {
  return { reason, message, fix, pools: pools?.length ? pools : undefined, ec2_says: says?.length ? says : undefined };
}
