import type { Ec2 } from "../../aws/ec2.ts";
import { meaningOf, wordsOf } from "../../aws/errors.ts";
import { modifyFleet } from "../../aws/modify.ts";
import { createTags, deleteTags } from "../../aws/tags.ts";
import { sameJson } from "../../lib/collections.ts";
import { note } from "../../store/draft.ts";
import { type ResourceRecord, type Slot, slotsOf, type Writes } from "../../store/record.ts";
import type { Ports } from "../../workflow/ports.ts";
import { checkZones } from "../preflight.ts";
import { isModification, settingsOf } from "../settings.ts";
import { goTo, isStillWanted, StepFailed, type StepResult, type Work } from "../step.ts";
import { TIMING } from "../timing.ts";

const MAX_CALLS = 10;

/** The fleet that the last decision wants changed. A candidate is only ever changed while the serving one is not. */
export function slotToModify(record: ResourceRecord): Slot | undefined {
  return slotsOf(record).findLast((slot) => slot.update !== undefined);
}

export async function modify(ports: Ports & { ec2: Ec2 }, work: Work): Promise<StepResult> {
  const slot = slotToModify(work.record);
  // A retry, or a second delivery, looks first: the earlier call may have taken effect, and Modify has no token.
  if (!slot?.id || !slot.update || slot.update.sentAt !== undefined) return { next: "Decide" };
  if ((slot.modifyCalls ?? 0) >= MAX_CALLS) {
    const message =
      `EC2 does not show the change to ${slot.id} after ${MAX_CALLS} calls. ${slot.note?.message ?? ""}`.trim();
    throw new StepFailed({ reason: "ModifyNotEffective", message, canPass: true });
  }
  const { target, writes } = slot.update;
  const spec = (await ports.documents.specsOf(work.record))(target.spec);
  if (writes.templates) await checkZones(ports.ec2, spec);

  const until = ports.now() + TIMING.lostCall;
  let cleared = false;
  await work.edit((draft) => {
    const current = slotToModify(draft.record);
    cleared = isStillWanted(draft.record, work.state) && sameJson(current?.update, slot.update);
    if (!cleared || !current?.update) return;
    current.update.sentAt = draft.now;
    current.attempts = [...(current.attempts ?? []).filter((attempt) => !sameJson(attempt, target)), target];
    current.strays = [...(current.strays ?? []).filter((stray) => stray.until !== until), { ...target, until }];
    current.modifyCalls = (current.modifyCalls ?? 0) + 1;
    if (current.modifyCalls === 1) note(draft, "Modifying", `Changing ${slot.id} in place: ${describe(writes)}.`);
    goTo(draft, "Modify");
  });
  if (!cleared) return { next: "Decide" };

  try {
    if (isModification(writes)) await modifyFleet(ports.ec2, slot.id, writes, settingsOf(spec).launch_template_config);
  } catch (error) {
    const meaning = meaningOf(error);
    await work.edit((draft) => {
      const current = slotToModify(draft.record);
      if (current) current.note = meaning === "throttled" ? undefined : wordsOf(error);
      if (meaning !== "unknown") forgetSend(current, slot, meaning === "throttled");
      else noteAnswer(current, undefined, draft.now);
    });
    if (meaning === "busy" || meaning === "not-found") return { next: "Wait", seconds: 2 };
    throw error;
  }
  // Removing first keeps a fleet that is near EC2's tag limit under it.
  await deleteTags(ports.ec2, [slot.id], writes.removeTags);
  await createTags(ports.ec2, [slot.id], writes.setTags);
  await work.edit((draft) => noteAnswer(slotToModify(draft.record), until, draft.now));
  return { next: "WaitForActive" };
}

/** Reads lag from when a call ended, however long it took. */
function noteAnswer(slot: Slot | undefined, answeredUntil: number | undefined, now: number): void {
  if (slot?.update?.sentAt === undefined) return;
  slot.update.sentAt = now;
  const strays = slot.strays?.filter((stray) => stray.until !== answeredUntil);
  slot.strays = strays?.length ? strays : undefined;
}

/** EC2 clearly refused, so there is no change to wait for. */
function forgetSend(slot: Slot | undefined, before: Slot, throttled: boolean): void {
  if (!slot?.update) return;
  slot.update.sentAt = undefined;
  slot.attempts = before.attempts;
  slot.strays = before.strays;
  if (throttled) slot.modifyCalls = before.modifyCalls;
}

function describe({
  targetCapacity,
  onDemandTargetCapacity,
  excessPolicy,
  templates,
  setTags,
  removeTags,
}: Writes): string {
  const parts = [
    targetCapacity !== undefined && `capacity ${targetCapacity}`,
    onDemandTargetCapacity !== undefined && `On-Demand capacity ${onDemandTargetCapacity}`,
    templates && "launch templates",
    (removeTags.length > 0 || Object.keys(setTags).length > 0) && "tags",
  ].filter(Boolean);
  return parts.length > 0 ? parts.join(", ") : `excess policy ${excessPolicy}`;
}
