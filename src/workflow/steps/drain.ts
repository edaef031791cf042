import {
  type ClassicElb,
  deregisterFromClassic,
  describeClassicHealth,
  registerWithClassic,
} from "../../aws/classic-balancers.ts";
import { describeContainers, type Ecs, setContainerState } from "../../aws/ecs.ts";
import { deregisterTargets, describeTargets, type Elb, registerTargets } from "../../aws/target-groups.ts";
import { newestPolicy } from "../../core/goal.ts";
import { drainedFrom, idsIn, moved } from "../../core/rollout/departures.ts";
import type { Attachments } from "../../core/rollout/health.ts";
import { count } from "../../lib/words.ts";
import { liveFleetWith, note, taskFor, withBackoff } from "../../model/resource.ts";
import type { Ports } from "../../store/ports.ts";
import { movedOn } from "../lease.ts";
import type { StepResult } from "../state.ts";
import { CONTINUE, type Work } from "../step.ts";

type DrainingPorts = Ports & { elb: Elb; classicElb: ClassicElb; ecs: Ecs };

const JOBS = {
  deregister: { from: "chosen", to: "draining", run: takeOut, event: "Draining", did: "Taken out of service" },
  restore: { from: "recalled", to: "restored", run: putBack, event: "Restored", did: "Registered again" },
} as const;

/** Takes the chosen instances out of their load balancers and their cluster, or puts the recalled ones back. */
export async function drain(ports: DrainingPorts, work: Work): Promise<StepResult> {
  const task = taskFor(work.resource, "Drain");
  const fleet = task && liveFleetWith(work.resource, task.token);
  // A retry may come long after the read that showed enough ready capacity, so it asks for a new decision.
  if (!task || !fleet || work.resource.lease?.resting) return CONTINUE;
  const { from, to, run, event, did } = JOBS[task.job];
  const world = { spec: await ports.documents.specsOf(work.resource) };
  const ids = idsIn(work.resource, fleet.token, from);
  await run(ports, drainedFrom(fleet, newestPolicy(work.resource, world), world), ids);

  await work.edit((resource, now) => {
    const still = new Set(idsIn(resource, fleet.token, from));
    const done = ids.filter((id) => still.has(id));
    if (done.length === 0) return resource;
    const recorded = withBackoff(moved(resource, done, to, now), "drain", undefined);
    return note(movedOn(recorded, "Decide"), event, `${did}: ${count(done.length, "instance")} of ${fleet.id}.`);
  });
  return CONTINUE;
}

async function takeOut(
  { elb, classicElb, ecs }: DrainingPorts,
  { balancers, cluster }: Attachments,
  ids: readonly string[],
): Promise<void> {
  const chosen = new Set(ids);
  for (const balancer of balancers) {
    if ("classic" in balancer) {
      const registered = await describeClassicHealth(classicElb, balancer.classic);
      await deregisterFromClassic(
        classicElb,
        balancer.classic,
        ids.filter((id) => (registered.get(id)?.state ?? "draining") !== "draining"),
      );
    } else {
      // A target that was registered with a port of its own must be named with it.
      const targets = await describeTargets(elb, balancer.targetGroup);
      await deregisterTargets(
        elb,
        balancer.targetGroup,
        targets.filter(({ id, state }) => chosen.has(id) && state !== "draining"),
      );
    }
  }
  if (cluster) await moveContainers(ecs, cluster, ids, "DRAINING");
}

async function putBack(
  { elb, classicElb, ecs }: DrainingPorts,
  { balancers, cluster }: Attachments,
  ids: readonly string[],
): Promise<void> {
  for (const balancer of balancers) {
    if ("classic" in balancer) await registerWithClassic(classicElb, balancer.classic, ids);
    else await registerTargets(elb, balancer.targetGroup, ids);
  }
  if (cluster) await moveContainers(ecs, cluster, ids, "ACTIVE");
}

async function moveContainers(
  ecs: Ecs,
  cluster: string,
  ids: readonly string[],
  status: "ACTIVE" | "DRAINING",
): Promise<void> {
  const containers = await describeContainers(ecs, cluster, ids);
  const from = status === "ACTIVE" ? "draining" : "active";
  const due = ids.flatMap((id) => containers.get(id) ?? []).filter(({ state }) => state === from);
  await setContainerState(
    ecs,
    cluster,
    due.map(({ arn }) => arn),
    status,
  );
}
