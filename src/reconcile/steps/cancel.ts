import { cancelFleet, cancelSpotRequest } from "../../aws/cancel.ts";
import type { Ec2 } from "../../aws/ec2.ts";
import { note } from "../../store/draft.ts";
import type { Ports } from "../../workflow/ports.ts";
import { dueFor } from "../retiring.ts";
import { goTo, StepFailed, type StepResult, type Work } from "../step.ts";

export async function cancel(ports: Ports & { ec2: Ec2 }, work: Work): Promise<StepResult> {
  // A retry may come long after the read that showed the successor fulfilled, so it asks for a new decision.
  if (work.record.lease?.resting || work.record.paused) return { next: "Decide" };
  const send = work.record.kind === "fleet" ? cancelFleet : cancelSpotRequest;

  for (const { id, terminate } of dueFor(work.record, "Cancel")) {
    const answer = await send(ports.ec2, id, terminate);
    if (answer.result === "failed")
      throw new StepFailed({ reason: answer.reason, message: `Cancelling ${id}: ${answer.message}`, canPass: true });
    await work.edit((draft) => {
      const fleet = draft.record.retiring.find((other) => other.id === id);
      if (!fleet) return;
      if (answer.result === "accepted" && fleet.cancelledAt === undefined) {
        note(
          draft,
          "Cancelling",
          `Cancelled ${id}. Its instances ${terminate ? "are being terminated" : "keep running"}.`,
        );
      }
      // Every answer counts only as an attempt: the fleet stays listed until a read shows it cancelled.
      fleet.cancelledAt = draft.now;
      fleet.due = undefined;
      fleet.refusal = answer.result === "not-yet" ? `${answer.reason}: ${answer.message}` : undefined;
      goTo(draft, "Cancel");
    });
    if (work.record.paused) break;
  }
  return { next: "Decide" };
}
