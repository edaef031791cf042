import type { Change } from "../spec/index.ts";
import { warn } from "../store/draft.ts";
import type { Reason, Slot } from "../store/record.ts";
import type { Observed } from "./decide.ts";
import type { Pass } from "./world.ts";

const REASONS: readonly (readonly [prefix: string, reason: string])[] = [
  ["tags.", "TagsChanged"],
  ["launch_template_config", "TemplatesChanged"],
  ["excess_capacity_termination_policy", "PolicyChanged"],
  ["", "CapacityChanged"],
];
const MAX_LISTED = 5;

export function driftReason(slot: Slot, life: Observed["life"], drift: readonly Change[]): Reason | undefined {
  if (life === "gone" && slot.seen?.state === "vanished")
    return { reason: "FleetVanished", message: `EC2 no longer knows ${slot.id}.` };
  if (life === "gone") return { reason: "FleetCancelled", message: `${slot.id} was cancelled outside spotkeeper.` };
  const [first] = drift;
  if (first) {
    const reason = REASONS.find(([prefix]) => first.path.startsWith(prefix))?.[1] ?? "";
    const show = (value: unknown): string => (value === null ? "unset" : JSON.stringify(value).slice(0, 100));
    const listed = drift
      .slice(0, MAX_LISTED)
      .map(({ path, from, to }) => `${path} is ${show(from)} and should be ${show(to)}`);
    const more = drift.length > MAX_LISTED ? `, and ${drift.length - MAX_LISTED} more` : "";
    return { reason, message: `${listed.join("; ")}${more}.` };
  }
  const inError = life !== "ended" && slot.ready && slot.trouble && !slot.trouble.timedOut;
  return inError ? { reason: "FleetInError", message: slot.trouble?.message ?? "" } : undefined;
}

/** Drift is recorded when it is found, and cleared only when the resource next settles without any. */
export function recordDrift(pass: Pass, drift: Reason): void {
  if (pass.record.drift?.reason !== drift.reason) warn(pass, "Drifted", `${drift.reason}: ${drift.message}`);
  pass.record.drift = drift;
  pass.drifting = true;
}
