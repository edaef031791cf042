// Turns a preview into the numbers that a forecast is made from.
import { uncoveredTarget } from "../../core/fleet/life.ts";
import type { Desired } from "../../core/inputs.ts";
import { dropUnwantedCandidate } from "../../core/rollout/candidate.ts";
import type { Machine, Takeover } from "../../core/rollout/forecast.ts";
import { poolsFitting } from "../../core/rollout/weights.ts";
import { sum } from "../../lib/collections.ts";
import { CAPACITY_FIELDS } from "../../model/capacity.ts";
import { type InstanceFacts, isAlive } from "../../model/observation.ts";
import { candidateOf, servingOf } from "../../model/resource.ts";
import { currentVersions } from "../../model/templates.ts";
import { type Spec, unitTypeOf } from "../../spec/index.ts";
import type { Preview } from "../preview.ts";
import { templateKey } from "./account.ts";
import { type Facts, familyOf } from "./facts.ts";
import type { Launch } from "./launches.ts";
import { asInstance, cohortsOf, type Running } from "./running.ts";

/** A template edit that is rolled through the running instances. One that is under way takes in any later edit. */
export function isRefresh({ resource, decision, desired }: Preview): boolean {
  const serving = servingOf(resource);
  const editsTemplates = decision.edits.some(({ path }) => path.startsWith("launch_template_config"));
  const refreshes = desired.policy.rollout.refreshes || serving?.refresh !== undefined;
  return decision.action === "update" && editsTemplates && refreshes && isAlive(serving?.observed);
}

function canResize({ world }: Preview, spec: Spec): boolean {
  return world.traits(spec).mutable.some(({ name }) => name === CAPACITY_FIELDS.total);
}

export function takeoverOf(previewed: Preview, running: readonly Running[], facts: Facts): Takeover {
  const { resource, world, desired } = previewed;
  const { total, onDemand } = desired.capacity;
  const { surge, unavailable } = desired.policy.rollout;
  const limits = { wanted: { total, onDemand }, surge, unavailable };

  const serving = running.find(({ fleet }) => fleet.role === "serving");
  if (serving && isRefresh(previewed)) {
    const isOld = outdatedBy(desired, serving, facts);
    const old = cohortsOf(serving, facts.types, isOld);
    const current = cohortsOf(serving, facts.types, (instance) => !isOld(instance));
    return { ...limits, old, current, oldTarget: uncoveredTarget(serving.fleet), manner: "refresh" };
  }

  // A successor that is on its way stays, if it can become what is wanted now.
  const successor = candidateOf(dropUnwantedCandidate(resource, world))?.token;
  const going = running.filter(({ fleet }) => fleet.token !== successor);
  const staying = running.filter(({ fleet }) => fleet.token === successor);
  const alive = going.filter(({ fleet }) => isAlive(fleet.observed));
  const isOldWhole = !desired.policy.terminatesInstances || going.some(({ spec }) => !canResize(previewed, spec));
  const canBatch = canResize(previewed, desired.spec) && alive.length > 0;
  return {
    ...limits,
    old: going.flatMap((one) => cohortsOf(one, facts.types)),
    current: staying.flatMap((one) => cohortsOf(one, facts.types)),
    oldTarget: sum(alive.map(({ fleet }) => uncoveredTarget(fleet))),
    manner: !canBatch ? "new-whole" : isOldWhole ? "old-whole" : "batches",
  };
}

/** The stored list has each instance's template version but not its template, so it may be any of the applied ones. */
export function outdatedBy(
  { spec, templates: owned }: Desired,
  serving: Running,
  { templates }: Facts,
): (instance: InstanceFacts) => boolean {
  const wanted = currentVersions(spec, owned).map((reference) => templates.get(templateKey(reference)) ?? reference);
  const versionsKept = currentVersions(serving.spec, owned).map(({ id, name }) =>
    wanted.filter((one) => (id ? one.id === id : one.name === name)).map(({ version }) => version),
  );
  return (instance) =>
    versionsKept.some((versions) => !versions.includes(instance.launch_template_version ?? "")) ||
    poolsFitting(spec, asInstance(instance)).length === 0;
}

/** The kinds of instance that EC2 may choose from. */
export function machinesOf(spec: Spec, facts: Facts): Machine[] {
  const machines = facts.launches.map((launch) => machineOf(spec, launch, facts));
  return [...new Map(machines.map((machine) => [JSON.stringify(machine), machine])).values()];
}

/** Of the types that meet some requirements, the smallest makes for the most instances. */
function machineOf(spec: Spec, launch: Launch, { types }: Facts): Machine {
  const { instance_type: name = "", instance_requirements: asked, weighted_capacity: weight = 1 } = launch;
  const smallest = asked && { vcpus: asked.vcpu_count.min || 1, memoryMiB: asked.memory_mib.min || 512 };
  const size = types.get(name) ?? smallest;
  if (!size) return { units: weight, vcpus: 0 };
  const units = { vcpu: size.vcpus, "memory-mib": size.memoryMiB, weight }[unitTypeOf(spec) ?? "weight"];
  return { units, vcpus: size.vcpus, family: familyOf(spec, launch) };
}
