import { heldUntil } from "../../core/backoff.ts";
import { outageOf } from "../../core/status/phase.ts";
import type { NewEvent } from "../../model/events.ts";
import { STEPS } from "../../model/step.ts";
import { type AnnouncingPorts, announce } from "../commit.ts";
import { causeIn } from "../errors.ts";
import { movedOn } from "../lease.ts";
import type { StepResult } from "../state.ts";
import { CONTINUE, type Work } from "../step.ts";
import { STEP_TABLE } from "../table.ts";

/** Every step's Catch leads here. */
export async function recordFailure(ports: AnnouncingPorts, work: Work): Promise<StepResult> {
  const { failed = {} } = work.state;
  const step = STEPS.find((name) => failed[name]) ?? "Decide";
  const cause = causeIn(failed[step] ?? {});
  let events: readonly NewEvent[] = [];
  const saved = await work.edit((resource, now) => {
    const blamed = STEP_TABLE[step].failure.blame(resource, cause, now);
    events = blamed.outbox.events;
    return movedOn(blamed, "Decide");
  });
  await announce(ports, saved, events);

  if (!saved.lease) return { next: "Done" };
  const heldMs = (heldUntil(outageOf(saved), ports.now()) ?? 0) - ports.now();
  return heldMs > 0 ? { next: "Wait", seconds: Math.ceil(heldMs / 1000) } : CONTINUE;
}
