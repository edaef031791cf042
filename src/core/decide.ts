// The one decision behind a plan, the workflow and the scan: does this fleet stay, change in place, or go?
import { type Change, diffSpecs, settingAt } from "../spec/index.ts";
import { driftOf } from "./drift/settings.ts";
import { editsOf } from "./edits.ts";
import type { Inputs } from "./inputs.ts";

export interface Decision {
  action: "none" | "create" | "update" | "replace";
  /** The most that the user's edits, or a taint, ask for. */
  edit: "none" | "local" | "in-place" | "replace";
  /** From the applied spec to the desired one. */
  edits: Change[];
  /** From the live value to the applied one. */
  drift: Change[];
  /** The edits, and the drift that an update will undo. */
  changes: Change[];
}

export function decide({ desired, current }: Inputs): Decision {
  if (!current) {
    const edits = diffSpecs(undefined, desired.spec);
    return { action: "create", edit: "replace", edits, drift: [], changes: edits };
  }
  const { heals } = desired.policy;
  const edits = editsOf(desired, current);
  const edit = desired.tainted ? "replace" : largestOf(edits);
  const drift = driftOf(desired.policy, current);
  const decision = { edit, edits, drift, changes: edits };
  const stays = edits.length > 0 ? "update" : "none";

  if (current.life === "ended") return { ...decision, action: edit === "replace" ? "create" : stays };
  if (current.life === "gone") return { ...decision, action: heals || reachesEc2(decision) ? "create" : stays };
  if (edit === "replace") return { ...decision, action: "replace" };

  // An edit or a repair may well cure an error, as a smaller capacity does for a quota, so those come first. And a
  // failed generation's own retries are already making new fleets.
  const isBeyondRepair = current.life === "stuck" && !reachesEc2(decision) && drift.length === 0;
  if (isBeyondRepair && heals && desired.from === "newest") return { ...decision, action: "replace" };

  const undone = heals ? drift.filter((change) => !edits.some((other) => isSameSetting(other, change))) : [];
  const changes = [...edits, ...undone];
  return { ...decision, changes, action: changes.length > 0 ? "update" : "none" };
}

export function reachesEc2({ edit }: Pick<Decision, "edit">): boolean {
  return edit === "in-place" || edit === "replace";
}

export function needsNewFleet({ action }: Decision): boolean {
  return action === "create" || action === "replace";
}

function largestOf(edits: readonly Change[]): Decision["edit"] {
  const order = ["replace", "in-place", "local"] as const;
  return order.find((size) => edits.some((edit) => edit.class === size)) ?? "none";
}

/** Tags are written one at a time, and any other setting whole. */
function isSameSetting(a: Change, b: Change): boolean {
  return settingAt(a.path) === "tags" ? a.path === b.path : settingAt(a.path) === settingAt(b.path);
}
