// Whether a resource could take over from another now, by the rule that a rollout uses. It stores nothing.
import { describeHealth, type HealthClients } from "../aws/health.ts";
import { isOneTime } from "../core/fleet/one-time.ts";
import { newestPolicy } from "../core/goal.ts";
import { followStack } from "../core/pause.ts";
import { attachmentsOf, problemsOf } from "../core/rollout/health.ts";
import { floorOf, type Situation } from "../core/rollout/situation.ts";
import { situationOf } from "../core/rollout/survey.ts";
import { alarmCause } from "../core/rollout/verdict.ts";
import { hasSettled, phaseOf } from "../core/status/phase.ts";
import type { World } from "../core/world.ts";
import { distinct } from "../lib/collections.ts";
import type { LiveFleet, Serving } from "../model/fleet.ts";
import type { Health } from "../model/health.ts";
import { type Inventory, instancesOf } from "../model/observation.ts";
import { type Ref, type Resource, servingOf } from "../model/resource.ts";
import type { StackState } from "../model/stack.ts";
import { unitTypeOf } from "../spec/index.ts";
import { readRecord } from "../store/records.ts";
import { type Ec2Readers, readInstances } from "../workflow/inventory.ts";
import { type CloseUp, type CorePorts, worldOf } from "../workflow/world.ts";
import { notFound } from "./refusal.ts";

export type HealthPorts = CorePorts & Ec2Readers & HealthClients & { stack: StackState };

export interface HealthReport {
  generation: number;
  warmupMs: number;
  readyTimeoutMs: number;
  floor: number;
  healthy: { id: string; units: number }[];
  problems: string[];
  obstacle?: { message: string; lasting: boolean };
}

type Findings = Pick<HealthReport, "floor" | "healthy" | "problems" | "obstacle">;

export async function reportHealth(ports: HealthPorts, ref: Ref): Promise<HealthReport> {
  const record = await readRecord(ports.table, ref);
  if (!record) throw notFound(ref);
  const resource = followStack(record, ports.stack, ports.now());
  const reading = { observedAt: ports.now(), observations: new Map() };
  const world = worldOf(ports, await ports.documents.specsOf(resource), reading);
  const { warmupMs, readyTimeoutMs } = newestPolicy(resource, world).rollout;
  const facts = { generation: resource.desired.generation, warmupMs, readyTimeoutMs };

  const obstacle = obstacleOf(resource);
  const serving = servingOf(resource);
  if (obstacle || !serving || serving.state === "ended")
    return { ...facts, floor: 0, healthy: [], problems: [], obstacle };
  const closeUp = await lookAt(ports, resource, serving, world);
  return { ...facts, ...findingsOf(resource, serving, { ...world, ...closeUp }) };
}

function obstacleOf(resource: Resource): HealthReport["obstacle"] {
  const phase = phaseOf(resource);
  if (phase === "deleting") return { message: "It is being deleted.", lasting: true };
  if (hasSettled(resource)) return phase === "failed" ? { message: "It has failed.", lasting: true } : undefined;
  if (resource.paused) return { message: "It is paused, with work left to do.", lasting: true };
  return { message: `It is still ${phase}.`, lasting: false };
}

type Look = Required<Pick<CloseUp, "inventory" | "health">>;

async function lookAt(ports: HealthPorts, resource: Resource, fleet: Serving, world: World): Promise<Look> {
  const inventory = { instances: await readInstances(ports, [fleet]), volumeTags: new Map(), templates: [] };
  return { inventory, health: await healthOf(ports, resource, fleet, inventory, world) };
}

export function healthOf(
  ports: HealthPorts,
  resource: Resource,
  fleet: LiveFleet,
  inventory: Inventory,
  world: World,
): Promise<Health> {
  const policy = newestPolicy(resource, world);
  const facts = instancesOf(inventory, fleet.id).map((instance) => instance.facts);
  return describeHealth(ports, {
    ...attachmentsOf(fleet, policy, world),
    running: facts.filter(({ state }) => state === "running").map(({ id }) => id),
    alarms: policy.rollout.alarms,
    types: unitTypeOf(world.spec(fleet.applied.spec)) ? distinct(facts.map((one) => one.instance_type)) : [],
  });
}

function findingsOf(resource: Resource, fleet: Serving, world: World & Look): Findings {
  const situation = situationOf(resource, world, world.health);
  const members = situation.head?.members ?? [];
  const alarm = alarmCause(resource, fleet, world);
  return {
    floor: floorFor(fleet, situation, world),
    healthy: members.filter(({ standing }) => standing === "ready").map(({ id, units }) => ({ id, units })),
    problems: problemsOf(members),
    obstacle: alarm && { message: alarm.message, lasting: true },
  };
}

function floorFor(fleet: Serving, situation: Situation, world: World): number {
  // A rollout may go down to nothing because it can go back. A delete cannot.
  const floor = Math.max(floorOf(situation), Math.min(1, situation.wanted.total));
  // A one-time fleet does not replace the instances whose jobs are over.
  const hasPeaked = isOneTime(fleet, world) && fleet.timeline.firstFulfilledAt !== undefined;
  return hasPeaked ? Math.min(floor, fleet.observed?.fulfilled ?? floor) : floor;
}
