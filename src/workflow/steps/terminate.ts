import type { Ec2 } from "../../aws/ec2.ts";
import { meaningOf } from "../../aws/errors.ts";
import { terminateInstances } from "../../aws/instances.ts";
import { moved } from "../../core/rollout/departures.ts";
import { count } from "../../lib/words.ts";
import { liveFleetWith, note, taskFor, withBackoff } from "../../model/resource.ts";
import type { Ports } from "../../store/ports.ts";
import { movedOn } from "../lease.ts";
import type { StepResult } from "../state.ts";
import { CONTINUE, type Work } from "../step.ts";

export async function terminate(ports: Ports & { ec2: Ec2 }, work: Work): Promise<StepResult> {
  const task = taskFor(work.resource, "Terminate");
  const fleet = task && liveFleetWith(work.resource, task.token);
  // A retry may come long after the read that showed enough ready capacity, so it asks for a new decision.
  if (!task || !fleet || work.resource.lease?.resting) return CONTINUE;
  try {
    await terminateInstances(ports.ec2, task.ids);
  } catch (error) {
    // One id that EC2 does not know fails the whole call. The next read leaves it out, or EC2 knows it by then.
    if (meaningOf(error) === "not-found") return { next: "Wait", seconds: 3 };
    throw error;
  }
  await work.edit((resource, now) => {
    const recorded = withBackoff(moved(resource, task.ids, "terminated", now), "drain", undefined);
    return note(
      movedOn(recorded, "Decide"),
      "Terminated",
      `Terminated ${count(task.ids.length, "instance")} of ${fleet.id}.`,
    );
  });
  return CONTINUE;
}
