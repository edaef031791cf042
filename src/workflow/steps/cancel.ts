import { cancelRefused, cancelSent } from "../../core/rollout/cancel.ts";
import type { Answer, Cancellers } from "../../model/backend.ts";
import { isOutgoing } from "../../model/fleet.ts";
import { fleetWith, note, type Resource, taskFor, withFleet } from "../../model/resource.ts";
import type { TaskFor } from "../../model/task.ts";
import type { Ports } from "../../store/ports.ts";
import { CallFailed, StepFailed } from "../errors.ts";
import { movedOn } from "../lease.ts";
import type { StepResult } from "../state.ts";
import { CONTINUE, type Work } from "../step.ts";

export async function cancel(ports: Ports & { cancellers: Cancellers }, work: Work): Promise<StepResult> {
  const task = taskFor(work.resource, "Cancel");
  const fleet = task && fleetWith(work.resource, task.token);
  // A retry may come long after the read that showed the successor fulfilled, so it asks for a new decision.
  if (!task || !fleet || !isOutgoing(fleet) || work.resource.lease?.resting) return CONTINUE;

  const answer = await ports.cancellers(fleet.backend)(fleet.id, task.terminate);
  if (answer.is === "refused" && answer.meaning === "throttled") throw new CallFailed(answer);
  if (answer.is === "refused" && answer.meaning !== "busy" && answer.meaning !== "not-found") {
    const { reason, message } = answer.cause;
    throw new StepFailed({ reason, message: `Cancelling ${fleet.id}: ${message}`, canPass: true });
  }
  await work.edit((resource, now) => movedOn(withAnswer(resource, task, answer, now), "Decide"));
  return CONTINUE;
}

function withAnswer(
  resource: Resource,
  { token, terminate }: TaskFor<"Cancel">,
  answer: Answer,
  now: number,
): Resource {
  const fleet = fleetWith(resource, token);
  if (!fleet || !isOutgoing(fleet)) return resource;
  // A fleet that EC2 does not know may be gone, or too new to see. Only a read can tell.
  const isTaken = answer.is === "done" || (answer.is === "refused" && answer.meaning === "not-found");
  if (!isTaken) return withFleet(resource, cancelRefused(fleet, answer.cause, now));
  const sent = withFleet(resource, {
    ...cancelSent(fleet, terminate, now),
    applied: answer.is === "done" ? undefined : fleet.applied,
  });
  if (answer.is !== "done" || fleet.state === "cancelling") return sent;
  return note(
    sent,
    "Cancelling",
    `Cancelled ${fleet.id}. Its instances ${terminate ? "are being terminated" : "keep running"}.`,
  );
}
