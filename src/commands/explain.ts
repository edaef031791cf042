// Why a resource is short or has failed, from a fresh read. It stores nothing, and a read that fails leaves the stored facts.
import { wordsOf } from "../aws/errors.ts";
import { judgeBudgets } from "../core/budget/judge.ts";
import { detectDrift } from "../core/drift/track.ts";
import { countInstances } from "../core/fleet/count.ts";
import { watchLaunches } from "../core/fleet/crash-loop.ts";
import { hasCapacity, lacksCapacity } from "../core/fleet/life.ts";
import { recordObservations } from "../core/fleet/observe.ts";
import { checkupOf } from "../core/fleet/probation.ts";
import { followStack } from "../core/pause.ts";
import { freshnessOf } from "../core/status/freshness.ts";
import { summaryOf } from "../core/status/summary.ts";
import type { Trouble } from "../core/status/trouble.ts";
import { troublesOf } from "../core/status/troubles.ts";
import { type Verdict, verdictOf } from "../core/status/verdict.ts";
import type { World } from "../core/world.ts";
import { type Checkup, isLive, type LiveFleet } from "../model/fleet.ts";
import { isAlive, type Observation } from "../model/observation.ts";
import { fleetIdsOf, type Ref, type Resource, servingOf } from "../model/resource.ts";
import { readRecord } from "../store/records.ts";
import { readScanState } from "../store/scan-state.ts";
import { readHistory } from "../workflow/history.ts";
import { readInstances } from "../workflow/inventory.ts";
import { type PricingPorts, readPricing } from "../workflow/pricing.ts";
import { worldOf } from "../workflow/world.ts";
import { type HealthPorts, healthOf } from "./health.ts";
import { notFound } from "./refusal.ts";

export type ExplainPorts = HealthPorts & PricingPorts;

export interface Explained {
  verdict: Verdict;
  summary: string;
  troubles: Trouble[];
  unchecked: { subject: string; reason: string }[];
}

type Attempt = <T>(subject: string, read: Promise<T>) => Promise<T | undefined>;

export async function explain(ports: ExplainPorts, ref: Ref): Promise<Explained> {
  const unchecked: Explained["unchecked"] = [];
  const attempt: Attempt = (subject, read) =>
    read.catch((error: unknown) => {
      unchecked.push({ subject, reason: wordsOf(error).reason });
      return undefined;
    });
  const [first, scan] = await Promise.all([stored(ports, ref), readScanState(ports.table)]);
  const seen = await look(ports, first, attempt);
  const checkups = await checkHealth(ports, first, seen, attempt);

  // Read again, so that a change which the workflow has sent meanwhile is known as ours.
  const record = await stored(ports, ref);
  const world = { ...seen, spec: await ports.documents.specsOf(record), now: ports.now() };
  const stages = record.deleting ? [] : [recordObservations, judgeBudgets, watchLaunches, detectDrift, countInstances];
  const resource = { ...stages.reduce((current, stage) => stage(current, world), record), backoffs: record.backoffs };
  const { isStale } = freshnessOf(record, scan, ports.scanSilenceMs, world.now);
  const troubles = troublesOf(resource, world, { isStale, checkups });
  const checkup = checkups.get(servingOf(resource)?.token ?? "");
  return {
    verdict: verdictOf(resource, troubles, checkup),
    summary: summaryOf(resource, troubles, { isPartial: unchecked.length > 0, checkup }, world),
    troubles,
    unchecked,
  };
}

async function stored(ports: ExplainPorts, ref: Ref): Promise<Resource> {
  const record = await readRecord(ports.table, ref);
  if (!record) throw notFound(ref);
  return followStack(record, ports.stack, ports.now());
}

async function look(ports: ExplainPorts, resource: Resource, attempt: Attempt): Promise<World> {
  const observedAt = ports.now();
  const live = resource.fleets.filter(isLive);
  const [spec, instances, ...found] = await Promise.all([
    ports.documents.specsOf(resource),
    attempt("its instances", readInstances(ports, [...fleetIdsOf(resource), ...resource.kept])),
    ...live.map((fleet) => observe(ports, fleet, attempt)),
  ]);
  const reading = { observedAt, observations: new Map(found.flatMap((one) => (one ? [[one.id, one] as const] : []))) };
  const inventory = instances && { instances, volumeTags: new Map() };
  const pricing = inventory && (await readPricing(ports, [[resource, reading]], inventory, spec));
  return worldOf(ports, spec, reading, { inventory, pricing });
}

async function observe(ports: ExplainPorts, fleet: LiveFleet, attempt: Attempt): Promise<Observation | undefined> {
  const { id, backend } = fleet;
  const reader = ports.readers(backend);
  const [observation] = (await attempt(id, reader.describe([id]))) ?? [];
  if (!observation || !isAlive(observation.observed)) return observation;
  const { observed } = observation;
  const isShort = observed.activity === "error" || lacksCapacity({ ...fleet, observed });
  const [history, crashes] = await Promise.all([
    isShort ? attempt(`the history of ${id}`, readHistory(ports, fleet)) : undefined,
    attempt(`the ended instances of ${id}`, reader.crashes(id)),
  ]);
  return { ...observation, ...history, crashes };
}

async function checkHealth(
  ports: ExplainPorts,
  resource: Resource,
  world: World,
  attempt: Attempt,
): Promise<Map<string, Checkup>> {
  const checkups = new Map<string, Checkup>();
  for (const fleet of resource.fleets.filter(isLive).filter(({ role }) => role !== "retiring")) {
    if (!world.inventory || !hasCapacity(world.observations.get(fleet.id) ?? fleet)) continue;
    const health = await attempt(`the health of ${fleet.id}`, healthOf(ports, resource, fleet, world.inventory, world));
    if (health) checkups.set(fleet.token, checkupOf(resource, fleet, world, health));
  }
  return checkups;
}
