// Whether one instance is healthy, and whether it has finished draining.
import { groupBy } from "../../lib/collections.ts";
import type { LiveFleet } from "../../model/fleet.ts";
import { type Balancer, type Health, nameOf, type Registration } from "../../model/health.ts";
import type { Instance } from "../../model/observation.ts";
import {
  classicBalancersOf,
  type InstanceSettings,
  instanceSettingsOf,
  type Policy,
  targetGroupsOf,
} from "../../spec/index.ts";
import { lackedSettings } from "../fleet/instance-settings.ts";
import type { World } from "../world.ts";
import { isStaying, type Member } from "./situation.ts";

/** Where a fleet's instances get their work from. */
export interface Attachments {
  balancers: Balancer[];
  cluster?: string;
  /** What a successor's instances must have been given before they can take over. */
  settings?: InstanceSettings;
}

export function attachmentsOf(fleet: LiveFleet, { cluster }: Policy, world: Pick<World, "spec">): Attachments {
  const spec = world.spec(fleet.applied.spec);
  const groups = (fleet.state === "yielding" && fleet.targetGroups) || targetGroupsOf(spec);
  const balancers = [
    ...groups.map((targetGroup) => ({ targetGroup })),
    ...classicBalancersOf(spec).map((classic) => ({ classic })),
  ];
  return { balancers, cluster, settings: fleet.role === "candidate" ? instanceSettingsOf(spec) : undefined };
}

export function isAttached({ balancers, cluster }: Attachments): boolean {
  return balancers.length > 0 || cluster !== undefined;
}

/** What is wrong with it, worded to follow "3 of 4 instances". Undefined if it is healthy. */
export function problemOf(
  instance: Instance,
  { balancers, cluster, settings = {} }: Attachments,
  health: Health,
): string | undefined {
  const { id, state } = instance.facts;
  if (state !== "running") return `are ${state}`;
  const lacked = lackedSettings(instance, settings);
  if (lacked.length > 0) return `do not have the spec's ${lacked.join(", ")} yet`;
  const checks = health.statusChecks.get(id);
  if (checks !== "ok")
    return checks === "impaired" ? "fail EC2's status checks" : "have not passed EC2's status checks yet";
  for (const name of balancers.map(nameOf)) {
    const { state = "not registered", reason = state } = health.registrations.get(name)?.get(id) ?? {};
    if (state !== "healthy" && state !== "unused") return `are not healthy in ${name} (${reason})`;
  }
  const container = health.containers.get(id);
  const hasJoined = container?.state === "active" && container.connected;
  return cluster && !hasJoined ? `are not active in the ECS cluster ${cluster}` : undefined;
}

/** Some check has found it wanting. Otherwise one that is not healthy is still waiting for its first verdicts. */
export function hasFailedACheck(id: string, { balancers }: Attachments, health: Health): boolean {
  const checks = health.statusChecks.get(id);
  const registrations = registrationsOf(id, balancers, health);
  return (
    checks === "impaired" ||
    (checks === "ok" && registrations.some((one) => one?.state === "unhealthy" && !one.isInitial))
  );
}

/** A sentence for each problem, the commonest first. `problems` has one entry for each of the instances that has one. */
export function problemsAmong(problems: readonly string[], instances: number): string[] {
  return [...groupBy(problems, (problem) => problem)]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([problem, { length }]) => `${length} of ${instances} instances ${problem}.`);
}

export function problemsOf(members: readonly Member[]): string[] {
  const unready = members.filter(({ standing }) => standing !== "ready");
  return problemsAmong(
    unready.map((one) => one.problem ?? (isStaying(one) ? "are not ready" : "are on their way out")),
    members.length,
  );
}

/** A load balancer or the cluster would still give it new work. */
export function takesWork(id: string, { balancers, cluster }: Attachments, health: Health): boolean {
  return (
    registrationsOf(id, balancers, health).some(isOpen) ||
    (cluster !== undefined && health.containers.get(id)?.state === "active")
  );
}

/** Some load balancer, or the cluster, gives it no new work. */
export function isKeptFromWork(id: string, { balancers }: Attachments, health: Health): boolean {
  return !registrationsOf(id, balancers, health).every(isOpen) || health.containers.get(id)?.state === "draining";
}

export function isWorking(id: string, { balancers }: Attachments, health: Health): boolean {
  return registrationsOf(id, balancers, health).some((one) => one?.state === "healthy") || hasTasks(id, health);
}

export function isRegistered(id: string, { balancers }: Attachments, health: Health): boolean {
  return balancers.some((balancer) => health.registrations.get(nameOf(balancer))?.has(id));
}

/** One for each load balancer. Undefined where the instance is not registered. */
function registrationsOf(id: string, balancers: readonly Balancer[], health: Health): (Registration | undefined)[] {
  return balancers.map((balancer) => health.registrations.get(nameOf(balancer))?.get(id));
}

function isOpen(registration: Registration | undefined): boolean {
  return registration !== undefined && registration.state !== "draining";
}

export function hasTasks(id: string, health: Health): boolean {
  return (health.containers.get(id)?.tasks ?? 0) > 0;
}
