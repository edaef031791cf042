// The record, as users see it.
import type { Condition, FleetCapacity } from "../api/model.ts";
import type { Reason, ResourceRecord, Retiring, Setback, Slot } from "../store/record.ts";
import { isAlive, isDead, isFulfilled, wantedCapacity } from "./slot.ts";

export function fleetCapacities(record: ResourceRecord): FleetCapacity[] {
  const entry = (role: FleetCapacity["role"], fleet: Slot | Retiring | undefined): FleetCapacity[] => {
    if (!fleet?.id) return [];
    const { reportedState: state = "submitted", target = 0, fulfilled = 0 } = fleet.seen ?? {};
    return [{ id: fleet.id, role, state, target, fulfilled }];
  };
  return [
    ...entry("serving", record.serving),
    ...entry("candidate", record.candidate),
    ...record.retiring.flatMap((fleet) => entry("retiring", fleet)),
  ];
}

/** Why the resource is, or last was, `failed`. */
export function failureOf({
  failure,
  desired,
  serving,
  backoffs,
  phase,
  drift,
}: ResourceRecord): (Reason & Partial<Setback>) | undefined {
  if (failure?.generation === desired.generation) return failure;
  if (phase !== "failed") return undefined;
  return backoffs.observe ?? (isDead(serving?.seen) ? (backoffs.heal ?? drift) : serving?.trouble);
}

function condition(type: Condition["type"], holds: boolean | undefined, { reason, message }: Reason): Condition {
  return { type, status: holds === undefined ? "Unknown" : holds ? "True" : "False", reason, message };
}

export function conditionsOf(record: ResourceRecord): Condition[] {
  const { serving, drift, paused, outdatedTemplates } = record;
  const covered = serving?.fallback ?? 0;
  const conditions = [
    ready(record),
    fulfilled(serving),
    condition("Drifted", drift !== undefined, drift ?? { reason: "InSync", message: "" }),
  ];
  if (paused)
    conditions.push(
      condition("Paused", true, { reason: "Paused", message: "Nothing is written to EC2 until it is resumed." }),
    );
  if (serving?.fallbackTrend || covered > 0) {
    const covering = {
      reason: "SpotShortfall",
      message: `${covered} On-Demand units cover for missing Spot capacity.`,
    };
    conditions.push(
      condition("OnDemandFallback", covered > 0, covered > 0 ? covering : { reason: "NotInUse", message: "" }),
    );
  }
  if (outdatedTemplates)
    conditions.push(condition("TemplateCurrent", false, { reason: "OlderVersion", message: outdatedTemplates }));
  if (record.backoffs.cancel) conditions.push(condition("CleanedUp", false, record.backoffs.cancel));
  return conditions;
}

function ready(record: ResourceRecord): Condition {
  const { serving, candidate, phase, backoffs } = record;
  const not = (reason: string, message: string): Condition => condition("Ready", false, { reason, message });
  if (phase === "deleting") {
    const overdue = record.deleting?.overdue ? "The delete timeout has passed. " : "";
    const setback = backoffs.cancel ?? backoffs.observe;
    const refusal = record.retiring.find((fleet) => fleet.refusal)?.refusal ?? "Waiting for EC2 to confirm.";
    return not("Deleting", `${overdue}${setback ? `${setback.reason}: ${setback.message}` : refusal}`);
  }
  const failure = failureOf(record);
  if (failure && phase === "failed") {
    const spared = record.retiring.find(
      (fleet) => fleet.served && isAlive(fleet.seen) && fleet.cancelledAt === undefined,
    );
    const standIn = record.failure && serving?.ready && isAlive(serving.seen) ? serving : spared;
    const kept = standIn ? ` ${standIn.id} keeps serving.` : "";
    return not(failure.reason, `${failure.message}${kept}`);
  }
  if (phase === "ended") return not("Ended", `${serving?.id} has expired or finished. It is not recreated.`);
  const obstacle = serving?.trouble ?? candidate?.note;
  if (obstacle) return condition("Ready", false, obstacle);
  if (serving?.errorSince !== undefined)
    return not("FleetInError", "EC2 reports an error. Its history does not give the cause yet.");
  if (serving?.ready && isAlive(serving.seen))
    return condition("Ready", true, { reason: "Active", message: `${serving.id} is active.` });
  if (phase === "active") return not("NotStarted", `${serving?.id} starts at valid_from.`);
  return not(phase === "pending" ? "Pending" : "Creating", "Waiting for EC2.");
}

function fulfilled(slot: Slot | undefined): Condition {
  if (!slot?.seen) return condition("Fulfilled", undefined, { reason: "NotObserved", message: "" });
  const wanted = wantedCapacity(slot);
  const surplus = surplusOf(slot);
  const message = `${slot.seen.fulfilled} of ${wanted} units${surplus > 0 ? `, a surplus of ${surplus}` : ""}.`;
  return condition("Fulfilled", isFulfilled(slot), { reason: isFulfilled(slot) ? "Fulfilled" : "Shortfall", message });
}

export function surplusOf(slot: Slot): number {
  return Math.max(0, Number(((slot.seen?.fulfilled ?? 0) - wantedCapacity(slot)).toFixed(6)));
}
