import type { Ec2 } from "../../aws/ec2.ts";
import { describeInstances } from "../../aws/instances.ts";
import { deregisterTargets, describeTargets, type Elb } from "../../aws/target-groups.ts";
import { isFleetSpec } from "../../spec/index.ts";
import { note } from "../../store/draft.ts";
import type { Retiring, Slot } from "../../store/record.ts";
import type { Ports } from "../../workflow/ports.ts";
import { dueFor } from "../retiring.ts";
import { goTo, type StepResult, type Work } from "../step.ts";

type DrainingPorts = Ports & { ec2: Ec2; elb: Elb };

const HEALTH_POLL_SECONDS = 5;

/** Takes an old fleet's instances out of their target groups or, before that, checks the new fleet's health there. */
export async function drain(ports: DrainingPorts, work: Work): Promise<StepResult> {
  const { candidate, paused, lease } = work.record;
  const [old] = dueFor(work.record, "Drain");
  if (paused || (old && lease?.resting)) return { next: "Decide" };
  if (old) return deregister(ports, work, old);
  return candidate?.id ? checkHealth(ports, work, candidate, candidate.id) : { next: "Decide" };
}

async function instanceIdsOf(ec2: Ec2, fleetId: string): Promise<string[]> {
  const instances = await describeInstances(ec2, "fleet", [fleetId]);
  return instances
    .filter(({ facts }) => facts.state === "pending" || facts.state === "running")
    .map(({ facts }) => facts.id);
}

async function checkHealth(ports: DrainingPorts, work: Work, slot: Slot, id: string): Promise<StepResult> {
  const spec = (await ports.documents.specsOf(work.record))(slot.spec);
  const instances = await instanceIdsOf(ports.ec2, id);
  const problems =
    instances.length === 0 && (slot.seen?.fulfilled ?? 0) > 0 ? ["Its instances are not visible yet."] : [];
  for (const group of isFleetSpec(spec) ? (spec.target_group_arns ?? []) : []) {
    const healthy = new Set(
      (await describeTargets(ports.elb, group)).filter(({ state }) => state === "healthy").map((target) => target.id),
    );
    const others = instances.filter((instance) => !healthy.has(instance));
    if (others.length > 0)
      problems.push(`${others.length} of ${instances.length} instances are not healthy in ${group}.`);
  }
  const [problem] = problems;
  await work.edit((draft) => {
    const { candidate } = draft.record;
    if (candidate?.id !== id) return;
    if (problem && !candidate.note) note(draft, "WaitingForHealth", `${id}: ${problem}`);
    candidate.note = problem ? { reason: "WaitingForHealth", message: problem } : undefined;
    candidate.healthyAt = problem ? undefined : draft.now;
    goTo(draft, "Drain", problem !== undefined);
  });
  return problem ? { next: "Wait", seconds: HEALTH_POLL_SECONDS } : { next: "Decide" };
}

async function deregister(ports: DrainingPorts, work: Work, old: Retiring & { id: string }): Promise<StepResult> {
  const instances = new Set(await instanceIdsOf(ports.ec2, old.id));
  for (const group of old.drain?.targetGroups ?? []) {
    const targets = await describeTargets(ports.elb, group);
    await deregisterTargets(
      ports.elb,
      group,
      targets.filter(({ id, state }) => instances.has(id) && state !== "draining"),
    );
  }
  await work.edit((draft) => {
    const fleet = draft.record.retiring.find((other) => other.id === old.id);
    if (!fleet?.drain || fleet.drain.deregisteredAt !== undefined) return;
    fleet.drain.deregisteredAt = draft.now;
    fleet.due = undefined;
    note(
      draft,
      "Draining",
      `Deregistered ${instances.size} instances of ${old.id}. It is cancelled in ${fleet.drain.timeoutMs / 1000} s.`,
    );
  });
  return { next: "Decide" };
}
