import { deregisterTargets, describeTargets, type Elb } from "../../aws/target-groups.ts";
import { hasCapacity } from "../../core/fleet/life.ts";
import { newestPolicy } from "../../core/goal.ts";
import { deregistered } from "../../core/rollout/cancel.ts";
import type { Readers } from "../../model/backend.ts";
import type { Retired, Successor } from "../../model/fleet.ts";
import { isBilled } from "../../model/observation.ts";
import { type FleetId, fleetWith, note, taskFor, withFleet } from "../../model/resource.ts";
import { targetGroupsOf } from "../../spec/index.ts";
import type { Ports } from "../../store/ports.ts";
import { movedOn } from "../lease.ts";
import type { StepResult } from "../state.ts";
import { CONTINUE, type Work } from "../step.ts";

type DrainingPorts = Ports & { readers: Readers; elb: Elb };

/** Takes an old fleet's instances out of their target groups or, before that, checks the new fleet's health there. */
export async function drain(ports: DrainingPorts, work: Work): Promise<StepResult> {
  const task = taskFor(work.resource, "Drain");
  const fleet = task && fleetWith(work.resource, task.token);
  if (fleet?.role === "candidate" && fleet.state === "launching") await checkHealth(ports, work, fleet);
  // A retry may come long after the read that showed the successor fulfilled, so it asks for a new decision.
  if (fleet?.state === "retired" && !work.resource.lease?.resting) await deregister(ports, work, fleet);
  return CONTINUE;
}

async function instanceIdsOf({ readers }: DrainingPorts, { id, backend }: FleetId): Promise<string[]> {
  const instances = (await readers(backend).instances([id])).get(id) ?? [];
  return instances.filter(isBilled).map(({ facts }) => facts.id);
}

async function checkHealth(ports: DrainingPorts, work: Work, fleet: Successor): Promise<void> {
  const spec = (await ports.documents.specsOf(work.resource))(fleet.applied.spec);
  const problem = await healthProblem(ports, fleet, targetGroupsOf(spec));
  await work.edit((resource, now) => {
    const current = fleetWith(resource, fleet.token);
    if (current?.role !== "candidate" || current.state !== "launching") return resource;
    const checked = movedOn(withFleet(resource, { ...current, health: { at: now, problem } }), "Decide");
    return problem && !current.health?.problem ? note(checked, "WaitingForHealth", `${fleet.id}: ${problem}`) : checked;
  });
}

async function healthProblem(
  ports: DrainingPorts,
  fleet: Successor,
  groups: readonly string[],
): Promise<string | undefined> {
  const instances = await instanceIdsOf(ports, fleet);
  if (instances.length === 0 && hasCapacity(fleet)) return "Its instances are not visible yet.";
  for (const group of groups) {
    const targets = await describeTargets(ports.elb, group);
    const healthy = new Set(targets.filter(({ state }) => state === "healthy").map(({ id }) => id));
    const others = instances.filter((id) => !healthy.has(id));
    if (others.length > 0) return `${others.length} of ${instances.length} instances are not healthy in ${group}.`;
  }
  return undefined;
}

async function deregister(ports: DrainingPorts, work: Work, fleet: Retired): Promise<void> {
  const { drainMs = 0 } = newestPolicy(work.resource, { spec: await ports.documents.specsOf(work.resource) });
  const instances = new Set(await instanceIdsOf(ports, fleet));
  for (const group of fleet.targetGroups) {
    const targets = await describeTargets(ports.elb, group);
    await deregisterTargets(
      ports.elb,
      group,
      targets.filter(({ id, state }) => instances.has(id) && state !== "draining"),
    );
  }
  await work.edit((resource, now) => {
    const current = fleetWith(resource, fleet.token);
    if (current?.state !== "retired") return resource;
    const message = `Deregistered ${instances.size} instances of ${fleet.id}. It is cancelled in ${drainMs / 1000} s.`;
    return note(movedOn(withFleet(resource, deregistered(current, now)), "Decide"), "Draining", message);
  });
}
