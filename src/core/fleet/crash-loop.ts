// EC2 replaces an instance that dies, so a fleet whose instances all die young looks fulfilled. Only its launches tell.
import { distinct } from "../../lib/collections.ts";
import type { Launches, Serving } from "../../model/fleet.ts";
import { type Instance, instancesOf, isAlive, launchTime } from "../../model/observation.ts";
import type { Reason } from "../../model/reason.ts";
import { type Resource, servingOf, warnedIds, withFleet } from "../../model/resource.ts";
import { TIMING } from "../timing.ts";
import type { World } from "../world.ts";
import { isOneTime } from "./one-time.ts";

const WATCHED = 10;
const MAX_LOSSES = 3;
const MAX_QUOTED = 3;

export function watchLaunches(stored: Resource, world: World): Resource {
  const { inventory, now } = world;
  const resource = noteCrashes(stored, world);
  const fleet = servingOf(resource);
  if (!inventory || !fleet?.observed || !isAlive(fleet.observed) || isOneTime(fleet, world)) return resource;
  const accountedFor = new Set([...resource.departures.flatMap(({ ids }) => ids), ...warnedIds(resource)]);
  const read = { instances: instancesOf(inventory, fleet.id), target: fleet.observed.target, accountedFor };
  const { launches: known, applied } = fleet;
  // An edit may be the cure, so what died before it does not count against it.
  const isEdited = known?.spec !== undefined && known.spec !== applied.spec;
  const launches = nextLaunches(isEdited ? { ...known, ids: [], losses: 0 } : known, read, now);
  const spec = launches?.losses ? applied.spec : undefined;
  return withFleet(resource, { ...fleet, launches: launches && { ...launches, spec } });
}

export interface LaunchRead {
  instances: readonly Instance[];
  target: number;
  /** Those that we ended, or that EC2 reclaimed. */
  accountedFor: ReadonlySet<string>;
}

/** It changes only with a launch or a resize, and when a crash loop is over, so a quiet fleet costs no write. */
export function nextLaunches(known: Launches | undefined, read: LaunchRead, now: number): Launches | undefined {
  const { instances, target, accountedFor } = read;
  const newest = instances.toSorted((a, b) => launchTime(b) - launchTime(a)).slice(0, WATCHED);
  const at = newest[0] ? launchTime(newest[0]) : 0;
  if (at <= (known?.at ?? 0)) {
    const isOver = known && known.losses >= MAX_LOSSES && now >= known.at + TIMING.shortLife;
    return known && (isOver || known.target !== target) ? { ...known, ids: [], target, losses: 0 } : known;
  }
  const ids = newest.filter((one) => launchTime(one) > at - TIMING.shortLife).map(({ facts }) => facts.id);
  if (!known || at >= known.at + TIMING.shortLife) return { ids, at, target, losses: 0 };
  const present = new Set(instances.map(({ facts }) => facts.id));
  const isLoss = known.target === target && known.ids.some((id) => !present.has(id) && !accountedFor.has(id));
  return { ids, at, target, losses: known.losses + (isLoss ? 1 : 0) };
}

/** Whether it is worth a call to ask why its instances ended. One that fails to launch may never show in a read. */
export function mayBeCrashing({ state, problem, launches, crashes, timeline }: Serving, now: number): boolean {
  const { shortSince, error } = timeline;
  const hasLost = launches !== undefined && launches.losses > 0 && now < launches.at + TIMING.shortLife;
  const isShort = shortSince !== undefined && !error && now < shortSince + TIMING.lastingShortfall;
  return crashes !== undefined || hasLost || (isShort && (state === "ready" || problem !== undefined));
}

function noteCrashes(resource: Resource, { observations, now }: World): Resource {
  const fleet = servingOf(resource);
  const crashes = fleet && observations.get(fleet.id)?.crashes;
  if (!fleet || !crashes) return resource;
  const since = Math.max(
    now - TIMING.shortLife,
    fleet.applied.spec === resource.desired.spec ? resource.desired.at : 0,
  );
  const recent = crashes.filter(({ launchedAt }) => launchedAt >= since);
  const why = distinct(recent.map((crash) => crash.why))
    .sort()
    .slice(0, MAX_QUOTED)
    .join("; ");
  const failsToLaunch = recent.filter(({ atLaunch }) => atLaunch).length >= MAX_LOSSES;
  return withFleet(resource, { ...fleet, crashes: why ? { why, failsToLaunch } : undefined });
}

export function crashLoopOf({ id, launches, crashes }: Serving): Reason | undefined {
  if ((launches?.losses ?? 0) < MAX_LOSSES && !crashes?.failsToLaunch) return undefined;
  const why = crashes ? ` EC2 says: ${crashes.why}.` : "";
  const message = `Instances of ${id} keep ending within minutes of their launch, with no interruption notice.${why} Check the image, the user data and any KMS key's grants, or roll back.`;
  return { reason: "LaunchFailing", message };
}
