// The life of an in-place write. Only seeing it, or sending another over it, ends the doubt; time passing does not.
import type { Answer } from "../../model/backend.ts";
import { CAPACITY_FIELDS, type Capacity, capacityOf, isSentUnseen, withCover } from "../../model/capacity.ts";
import type { LiveFleet } from "../../model/fleet.ts";
import type { Observation } from "../../model/observation.ts";
import type { Resource } from "../../model/resource.ts";
import { tagValue } from "../../model/tags.ts";
import { pinned } from "../../model/templates.ts";
import { type Patch, type Target, unconfirmedWrite, type Write, type Writes } from "../../model/writes.ts";
import { type Spec, same, settingChanges, withSettings } from "../../spec/index.ts";
import { TIMING } from "../timing.ts";
import type { World } from "../world.ts";

export const MAX_TRIES: number = 10;

export function specAt(
  { spec, cover, capacity, overlay }: Target,
  { templates }: Resource,
  world: Pick<World, "spec">,
): Spec {
  return pinned(withSettings(withCover(world.spec(spec), cover, capacity), overlay), templates);
}

export function shows(live: Observation, { target, settings, tags }: Patch, resource: Resource, world: World): boolean {
  const written = specAt(target, resource, world);
  return (
    settings.every(
      (name) => isSentUnseen(name, target.hold) || settingChanges(name, live.spec, written).length === 0,
    ) && Object.entries(tags).every(([key, value]) => tagValue(live.tags, key) === value)
  );
}

/** This read of the fleet, unless EC2 is changing the fleet or the read may be from before our last write. */
export function steadyObservation(
  resource: Resource,
  { id, observed, writes }: LiveFleet,
  world: World,
): Observation | undefined {
  const live = world.observations.get(id);
  if (live?.observed.state !== "active" || observed?.state !== "active") return undefined;
  const { latest, tries } = writes;
  // Each write that does not show gets longer than the last, so that ten of them outlast the longest lag.
  const mayLag = latest && world.observedAt < latest.at + TIMING.staleRead * Math.max(1, tries);
  return mayLag && !shows(live, latest.patch, resource, world) ? undefined : live;
}

/** A hold that was sent, and lifted before any read showed it, may yet show. */
export function isHeld({ hold, applied, writes }: LiveFleet): boolean {
  return [hold, applied.hold, unconfirmedWrite(writes)?.patch.target.hold].some(Boolean);
}

/** Where our writes may have left the fleet, though no read has shown it. The latest is last. */
export function unseenTargets(writes: Writes): Writes["inDoubt"] {
  const write = unconfirmedWrite(writes);
  return write ? [...writes.inDoubt, { ...write.patch.target, until: write.at + TIMING.longestLag }] : writes.inDoubt;
}

/** EC2 may have launched for any of these, even one that was taken back. */
export function unseenCapacities({ writes }: LiveFleet, now: number): Capacity[] {
  return unseenTargets(writes)
    .filter(({ until, overlay }) => now < until && CAPACITY_FIELDS.total in overlay)
    .map(({ overlay }) => capacityOf(overlay));
}

export function sending(writes: Writes, patch: Patch, now: number): Writes {
  const { latest } = writes;
  const isOvertaken = latest && latest.state !== "seen" && !same(latest.patch.target, patch.target);
  const inDoubt = latest?.state === "sent" || isOvertaken ? doubting(writes, latest) : writes.inDoubt;
  return { ...writes, latest: { patch, state: "sent", at: now }, inDoubt, tries: writes.tries + 1 };
}

/** A patch takes up to three calls. Tags are removed first, which keeps a fleet near EC2's tag limit under it. */
export function callsOf(patch: Patch): Patch[] {
  const tagged = (isRemoval: boolean): Patch => {
    const changes = Object.entries(patch.tags).filter(([, value]) => (value === null) === isRemoval);
    return { ...patch, settings: [], tags: Object.fromEntries(changes) };
  };
  return [{ ...patch, tags: {} }, tagged(true), tagged(false)].filter(
    ({ settings, tags }) => settings.length > 0 || Object.keys(tags).length > 0,
  );
}

/** `done` are the calls that went through, and `answer` is EC2's last. Reads lag from when a call ended. */
export function answered(before: Writes, patch: Patch, done: readonly Patch[], answer: Answer, now: number): Writes {
  const sent = sending(before, patch, now);
  if (answer.is === "done") return { ...sent, latest: { patch, state: "accepted", at: now }, lastError: undefined };
  if (answer.is === "unknown") return { ...sent, lastError: answer.cause };
  // Being throttled says nothing about the change, so it uses up no try.
  const tried =
    answer.meaning === "throttled" ? { tries: before.tries } : { tries: sent.tries, lastError: answer.cause };
  if (done.length === 0) return { ...before, ...tried };
  const tags = Object.fromEntries(done.flatMap((call) => Object.entries(call.tags)));
  return { ...sent, ...tried, latest: { patch: { ...patch, tags }, state: "partial", at: now } };
}

/** Reads can go back in time, so the distrust of older values starts again from the first good one. */
export function seen(writes: Writes, latest: Write, before: Target, now: number): Writes {
  // With no answer, the read may show an older call's work. This one may still be on its way, or never have arrived.
  const mayNotHaveMoved =
    before.spec === latest.patch.target.spec ? [] : [{ ...before, until: latest.at + TIMING.longestLag }];
  const inDoubt = latest.state === "sent" ? [...mayNotHaveMoved, ...doubting(writes, latest)] : writes.inDoubt;
  return { ...writes, latest: { ...latest, state: "seen", at: now }, inDoubt };
}

/** The fleet is as it should be, so only the writes that may still land, or show, are remembered. */
export function inLine(writes: Writes, observedAt: number): Writes {
  const unseen = unconfirmedWrite(writes);
  const inDoubt = unseen ? doubting(writes, unseen) : writes.inDoubt;
  return {
    latest: unseen ? undefined : writes.latest,
    inDoubt: inDoubt.filter(({ until }) => until >= observedAt),
    tries: 0,
  };
}

function doubting({ inDoubt }: Writes, { patch: { target }, at }: Write): Writes["inDoubt"] {
  const others = inDoubt.filter(({ until: _, ...other }) => !same(other, target));
  return [...others, { ...target, until: at + TIMING.longestLag }];
}
