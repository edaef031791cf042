import { safeText } from "../../aws/errors.ts";
import type { Draft, Note } from "../../store/draft.ts";
import { type AnnouncingPorts, announce } from "../commit.ts";
import { type Cause, failChore, failGeneration, failNewFleet } from "../failures.ts";
import { dueFor } from "../retiring.ts";
import { goTo, type StepResult, type StepState, type Work } from "../step.ts";
import { heldUntil } from "../timing.ts";
import { slotToModify } from "./modify.ts";

const TRIES_TO_SEE = 3;

/** Every task's Catch leads here. */
export async function recordFailure(ports: AnnouncingPorts, work: Work): Promise<StepResult> {
  const cause = causeOf(work.state.error);
  let notes: Note[] = [];
  const saved = await work.edit((draft) => {
    goTo(draft, "Decide");
    blame(draft, work.state, cause);
    notes = draft.notes;
  });
  await announce(ports, saved, notes);
  if (!saved.lease) return { next: "Done" };
  const heldMs = (heldUntil(saved.backoffs.observe, ports.now()) ?? 0) - ports.now();
  return heldMs > 0 ? { next: "Wait", seconds: Math.ceil(heldMs / 1000) } : { next: "Decide" };
}

function blame(
  draft: Draft,
  { next: step = "Validate", generation }: StepState,
  cause: Cause & { generation?: number },
): void {
  const { record } = draft;
  const { candidate, desired } = record;
  // A newer submission gets its own try.
  const current = (cause.generation ?? generation ?? desired.generation) === desired.generation && !record.deleting;

  if (step === "Cancel" || (step === "Drain" && dueFor(record, "Drain").length > 0)) failChore(draft, "cancel", cause);
  else if (step === "TagInstances") failChore(draft, "tag", cause);
  else if (step === "Validate" && cause.reason === "InvalidSpec") {
    if (current) failGeneration(draft, cause);
    if (current) record.validatedGeneration = desired.generation;
  } else if (step === "BuildLaunchSpecs" || step === "RequestWithRetry") {
    if (current && candidate && !candidate.id) failNewFleet(draft, candidate, cause);
  } else if (step === "Drain") {
    if (current && candidate) failNewFleet(draft, candidate, cause);
  } else if (step === "Modify") {
    if (current) blameModify(draft, cause);
  } else loseSight(draft, cause);
}

function blameModify(draft: Draft, cause: Cause): void {
  const slot = slotToModify(draft.record);
  if (!slot?.update) return;
  slot.modifyCalls = undefined;
  if (slot === draft.record.candidate) failNewFleet(draft, slot, cause);
  else if (slot.update.target.spec === slot.spec) failChore(draft, "heal", cause);
  // The applied spec becomes the goal again, which undoes whatever part of the edit went through.
  else failGeneration(draft, cause);
  if (slot.ready) slot.waiting = undefined;
}

/** We cannot read EC2 or our own documents, so nothing is decided. After a few tries, that is left to the scan. */
function loseSight(draft: Draft, cause: Cause): void {
  const { record } = draft;
  failChore(draft, "observe", cause);
  if ((record.backoffs.observe?.attempts ?? 0) < TRIES_TO_SEE) return;
  record.lease = undefined;
  if (record.deleting) return;
  record.phase = "failed";
  record.observedGeneration = record.desired.generation;
}

/** Lambda wraps a thrown error as JSON, and a StepFailed carries more JSON as its message. */
function causeOf(error: StepState["error"]): Cause & { generation?: number } {
  const reason = error?.Error ?? "UnknownError";
  const text = error?.Cause ?? "";
  const message = String(parseObject(text)?.errorMessage ?? text);
  const detail = reason === "StepFailed" ? parseObject(message) : undefined;
  if (!detail) return { reason, message: safeText(message || "The step did not finish."), canPass: true };
  const generation = typeof detail.generation === "number" ? detail.generation : undefined;
  return {
    reason: String(detail.reason),
    message: String(detail.message),
    canPass: detail.canPass === true,
    generation,
  };
}

function parseObject(text: string): Record<string, unknown> | undefined {
  try {
    return text.startsWith("{") ? JSON.parse(text) : undefined;
  } catch (error) {
    // A cause that Step Functions cut short is shown as it is.
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}
