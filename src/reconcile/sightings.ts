// Takes what EC2 described into the record.
import { note } from "../store/draft.ts";
import { type ResourceRecord, type Retiring, type Seen, type Slot, slotsOf } from "../store/record.ts";
import { liveInstancesOf } from "./instance-tags.ts";
import { isAlive, isDead, isFulfilled, startsAt } from "./slot.ts";
import { TIMING } from "./timing.ts";
import type { Pass, Sighting } from "./world.ts";

export function hasLostIds({ candidate, retiring }: ResourceRecord): boolean {
  return (candidate?.tokenMismatch === true && !candidate.id) || retiring.some((fleet) => !fleet.id);
}

export function takeSightings(pass: Pass): void {
  const { record, world } = pass;
  for (const fleet of [...slotsOf(record), ...record.retiring]) {
    const found = fleet.id ? undefined : world.byToken?.get(fleet.token);
    if (!found) continue;
    fleet.id = found.id;
    note(pass, "Recovered", `Found ${found.id} by its client token.`);
  }
  for (const slot of slotsOf(record)) {
    const sighting = sightingOf(pass, slot);
    if (sighting) seeSlot(pass, slot, sighting);
    else if (sighting === null) missSlot(pass, slot);
  }
  for (const fleet of record.retiring) {
    const sighting = sightingOf(pass, fleet);
    if (sighting) fleet.seen = newer(fleet.seen, sighting.seen);
  }
}

/** Null when EC2 does not know the fleet; undefined when it was not asked. */
export function sightingOf({ world }: Pass, fleet: Slot | Retiring): Sighting | null | undefined {
  return fleet.id === undefined ? undefined : world.sightings.get(fleet.id);
}

/** A cancelled fleet never comes back and an active one is never new again, so a read that says so is stale. */
function newer(known: Seen | undefined, read: Seen): Seen {
  if (known && known.state !== "vanished" && isDead(known) && isAlive(read)) return known;
  const goesBack = known?.reportedState === "active" && read.reportedState === "submitted";
  return goesBack ? known : read;
}

function seeSlot({ now, world }: Pass, slot: Slot, sighting: Sighting): void {
  const seen = newer(slot.seen, sighting.seen);
  slot.seen = seen;
  slot.missingSince = undefined;
  if (seen.state === "active") slot.everActive = true;
  if (isFulfilled(slot) && seen.fulfilled > 0) slot.firstFulfilledAt ??= now;
  // EC2 leaves the activity out while it modifies, which says nothing about an error.
  if (seen.state !== "modifying")
    slot.errorSince = seen.activity === "error" && isAlive(seen) ? (slot.errorSince ?? now) : undefined;
  const isShort = !isFulfilled(slot) && now >= startsAt(world.spec(slot.spec));
  slot.shortSince = isShort ? (slot.shortSince ?? now) : undefined;
}

function missSlot(pass: Pass, slot: Slot): void {
  const { now, world } = pass;
  const { seen } = slot;
  if (seen && isDead(seen)) {
    // EC2 forgets a cancelled fleet two days after its last instance.
    if (seen.state !== "vanished")
      slot.seen = { ...seen, state: "cancelled", reportedState: "cancelled", fulfilled: 0, onDemandFulfilled: 0 };
    return;
  }
  slot.missingSince ??= now;
  // Calling a fleet gone too early means paying for two.
  if (world.observedAt < slot.missingSince + (seen ? TIMING.vanished : TIMING.notYetVisible)) return;
  if (world.observedAt < slot.missingSince + TIMING.notYetVisible) {
    // Running instances speak against it, so they are looked at first.
    pass.needsInventory = true;
    if (!world.inventory || liveInstancesOf(world.inventory, slot.id).length > 0) return;
  }
  const capacities = {
    target: seen?.target ?? 0,
    onDemandTarget: seen?.onDemandTarget ?? 0,
    fulfilled: 0,
    onDemandFulfilled: 0,
  };
  slot.seen = { state: "vanished", reportedState: "vanished", ...capacities };
  slot.missingSince = undefined;
  slot.shortSince ??= now;
}
