// The pure core: from a record and a read of EC2 to the next record and the next thing to do. The workflow and the
// scan both call it, and every write to EC2 is one that it asked for.

import type { Phase, Step } from "../api/model.ts";
import { isAtRest } from "../api/settled.ts";
import { sameJson } from "../lib/collections.ts";
import { durationMs } from "../spec/index.ts";
import { draftOf, note, warn } from "../store/draft.ts";
import { hasSettled, type ResourceRecord } from "../store/record.ts";
import { converge } from "./converge.ts";
import { discard, retireServing } from "./failures.ts";
import { isBlocked } from "./goal.ts";
import { tendInstances, type Upkeep } from "./inventory.ts";
import { tendRetiring } from "./retiring.ts";
import { takeSightings } from "./sightings.ts";
import { fleetCapacities } from "./status.ts";
import { earliest, TIMING } from "./timing.ts";
import type { Pass, Progress, World } from "./world.ts";

export type Next = { do: "step"; step: Step } | { do: "wait"; seconds: number } | { do: "rest" } | { do: "remove" };

export interface Outcome {
  pass: Pass;
  next: Next;
}

export function advance(before: ResourceRecord, world: World, now: number): Outcome {
  const pass: Pass = { ...draftOf(before, now), world, abandoned: [] };
  const { record } = pass;
  takeSightings(pass);
  const progress = record.deleting ? windDown(pass) : converge(pass);
  const retirement = tendRetiring(pass, progress.phase === "ended");
  if (record.deleting && !record.serving && record.retiring.length === 0) return { pass, next: { do: "remove" } };

  const atRest = isAtRest(progress.phase) && !progress.step && !retirement.pending;
  const upkeep: Upkeep = world.inventory && !record.deleting ? tendInstances(pass, world.inventory) : {};
  // Tagging a successor is routine, and does not unsettle a resource.
  const settles =
    atRest && world.inventory !== undefined && !(upkeep.pending && (!hasSettled(before) || pass.drifting));
  if (world.inventory || record.deleting) record.backoffs.observe = undefined;

  const fleets = fleetCapacities(record);
  if (!sameJson(fleets, fleetCapacities(before))) {
    const message = fleets
      .map(({ id, state, fulfilled, target }) => `${id} is ${state} with ${fulfilled} of ${target} units.`)
      .join(" ");
    pass.notes.push({ reason: "Capacity", message: message || "No fleet is running.", fleets });
  }
  if (settles) settle(pass, progress.phase);
  else if (!isAtRest(progress.phase)) record.phase = progress.phase;
  else if (upkeep.step && pass.drifting) record.phase = "updating";

  const step = retirement.step ?? progress.step ?? (atRest ? upkeep.step : undefined);
  const wakeAt = earliest(progress.wakeAt, retirement.wakeAt, upkeep.wakeAt);
  return {
    pass,
    next: nextAfter(pass, step, wakeAt, atRest && !(hasSettled(record) && record.phase === progress.phase)),
  };
}

function nextAfter(
  { record, world, now, needsInventory }: Pass,
  step: Step | undefined,
  wakeAt: number | undefined,
  canSettle: boolean,
): Next {
  if (step && (!record.paused || step === "Validate")) return { do: "step", step };
  const waits = wakeAt !== undefined && wakeAt - now <= TIMING.longestWait;
  const prompted = record.promptedAt !== undefined && record.promptedAt >= world.observedAt;
  const mustReadBack =
    !world.inventory &&
    !record.deleting &&
    (canSettle || needsInventory || !waits || (record.promptedAt !== undefined && hasSettled(record)));
  if (mustReadBack) return { do: "step", step: "ReadBack" };
  if (!prompted && (world.inventory || record.deleting)) record.promptedAt = undefined;
  if (prompted && !waits) return { do: "wait", seconds: 1 };
  return waits ? { do: "wait", seconds: Math.max(1, Math.ceil((wakeAt - now) / 1000)) } : { do: "rest" };
}

function windDown(pass: Pass): Progress {
  const { record, world, now } = pass;
  const spec = world.spec(record.desired.spec);
  if (record.candidate) discard(pass, record.candidate);
  // While paused the fleet stays as it is, so that a new submission can still take the delete back.
  if (record.serving && !record.paused) retireServing(pass, record.serving, spec, world.spec(record.serving.spec));
  if (
    record.deleting &&
    !record.deleting.overdue &&
    !record.paused &&
    now >= record.deleting.since + durationMs(spec.timeouts.delete)
  ) {
    record.deleting.overdue = true;
    warn(
      pass,
      "Failed",
      `Timeout: EC2 has not confirmed the delete after ${spec.timeouts.delete}. It is still being followed.`,
    );
  }
  return { phase: "deleting" };
}

function settle(pass: Pass, phase: Phase): void {
  const { record, now } = pass;
  const { generation } = record.desired;
  const isNews = record.observedGeneration !== generation || (record.phase !== phase && !record.drift);
  const id = record.serving?.id;
  if (record.drift && !pass.drifting) {
    if (phase !== "ended") note(pass, "Healed", `${record.drift.reason} is resolved: ${id} matches its spec again.`);
    record.drift = undefined;
  }
  if (isNews && phase === "active" && record.serving?.ready)
    note(pass, "Ready", `Generation ${generation} is active as ${id}.`);
  if (isNews && phase === "ended") note(pass, "Ended", `${id} has expired or finished.`);
  if (!isBlocked(record, now)) record.failure = undefined;
  record.phase = phase;
  record.observedGeneration = generation;
}
