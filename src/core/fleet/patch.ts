// What to write to a fleet that stays. Under `report` that is only what we changed ourselves, and drift is left.
import { distinct } from "../../lib/collections.ts";
import {
  CAPACITY_FIELDS,
  capacityOf,
  capacitySettings,
  holdSettings,
  isCapacityField,
  isHeldField,
  isSentUnseen,
} from "../../model/capacity.ts";
import type { LiveFleet } from "../../model/fleet.ts";
import type { Observation } from "../../model/observation.ts";
import { type TagChanges, tagValue } from "../../model/tags.ts";
import { pinned } from "../../model/templates.ts";
import { type Patch, type Target, unconfirmedWrite } from "../../model/writes.ts";
import {
  ownedTemplatesOf,
  type Settings,
  type Spec,
  same,
  settingAt,
  settingChanges,
  withSettings,
} from "../../spec/index.ts";
import type { Assessment } from "../assess.ts";
import { isOurSetting, isOurTag, isScalersChoice, managedTags } from "../drift/settings.ts";
import type { Current } from "../inputs.ts";
import { isHeld } from "./writes.ts";

/** `unknown`: EC2 is changing the fleet, or its reads have not caught up. */
export type Alignment = { is: "in-line" } | { is: "unknown" } | { is: "off"; patch: Patch };

interface Comparison extends Assessment {
  fleet: LiveFleet;
  current: Current;
  live: Observation;
}

export function alignmentOf(fleet: LiveFleet, { desired, current, decision }: Assessment): Alignment {
  if (!current?.live) return { is: "unknown" };
  const comparison = { desired, decision, fleet, current, live: current.live };
  const { hash, hold, capacity, cover, steered } = desired;
  const target = hold
    ? { spec: hash, cover: hold.cover, overlay: holdSettings(hold, steered?.unasked), hold, capacity: steered }
    : { spec: hash, cover, overlay: capacitySettings(capacity, cover, steered?.unasked), capacity: steered };
  const settings = settingsToWrite(comparison, target);
  const tags = fleet.role === "retiring" ? {} : tagsToWrite(comparison);
  if (settings.length === 0 && Object.keys(tags).length === 0) return { is: "in-line" };
  return { is: "off", patch: { target, settings, restated: restated(comparison, settings), tags } };
}

/** Nobody has a reason to change a fleet that does not serve yet, so a candidate is healed under any policy. */
function heals({ fleet, desired }: Comparison): boolean {
  return desired.policy.heals || fleet.role === "candidate";
}

function settingsToWrite(comparison: Comparison, { overlay, cover, hold }: Target): string[] {
  const { fleet, desired, decision, current, live } = comparison;
  const wanted = pinned(withSettings(desired.spec, overlay), desired.templates);
  const unconfirmed = unconfirmedWrite(fleet.writes)?.patch.settings ?? [];
  const lastWritten: Settings = current.written.at(-1) ?? {};
  const mustWrite = (name: string): boolean => {
    const differs = settingChanges(name, live.spec, wanted).length > 0;
    // A write can go through in part. What a read shows of it need not be sent again.
    if (unconfirmed.includes(name) && !differs && same(lastWritten[name], (wanted as Settings)[name])) return false;
    // Our own cover, and a rollout's hold, are put on and taken off whoever owns the field.
    if (isCapacityField(name) && cover !== fleet.applied.cover) return true;
    if (isLeftToRival(comparison, name, wanted)) return false;
    if (isHeldField(name) && isHeld(fleet))
      return (
        differs || unconfirmed.includes(name) || !same((current.expected as Settings)[name], (wanted as Settings)[name])
      );
    if (fleet.role === "retiring") return false;
    if (isCapacityField(name) && mustSteer(comparison, name, differs)) return true;
    // A candidate follows the capacity that someone else gives the serving fleet.
    const follows = isCapacityField(name) && fleet.role === "candidate";
    if (desired.policy.ignored.includes(name) && !follows) return false;
    // A read that already shows the wanted value may be stale, so it excuses neither of these.
    if (unconfirmed.includes(name) || decision.edits.some(({ path }) => settingAt(path) === name)) return true;
    if (differs && isStillRollingOut(comparison, name)) return true;
    const isRepaired =
      heals(comparison) && (fleet.role === "candidate" || !isScalersChoice(name, current, desired.policy));
    return differs && (isRepaired || isOurSetting(name, live, current));
  };
  const names = current.mutable.map(({ name }) => name);
  const due = names.filter((name) => !isSentUnseen(name, hold) && mustWrite(name));
  return due.length === 0 ? [] : names.filter((name) => due.includes(name) || isSentUnseen(name, hold));
}

/** A surge of On-Demand units is taken back even in a truce, or EC2 would replace each one that we end. */
function isLeftToRival(comparison: Comparison, name: string, wanted: Spec): boolean {
  const { desired, live } = comparison;
  if (!desired.isConceded || !isCapacityField(name) || !hasBeenSteered(comparison)) return false;
  return name !== CAPACITY_FIELDS.onDemand || capacityOf(wanted).onDemand >= capacityOf(live.spec).onDemand;
}

/** An edit of our own template is not done until its instances run, so under any policy the template must be there. */
function isStillRollingOut({ fleet, desired }: Comparison, name: string): boolean {
  const isRefreshing = fleet.role === "serving" && fleet.refresh !== undefined;
  return isRefreshing && name === "launch_template_config" && ownedTemplatesOf(desired.spec).length > 0;
}

/** EC2 has taken what the override or the schedule now asks for, whether or not a read has shown it. */
function hasBeenSteered({ fleet, desired }: Comparison): boolean {
  const write = unconfirmedWrite(fleet.writes);
  return same(desired.steered, write?.state === "accepted" ? write.patch.target.capacity : fleet.applied.capacity);
}

/** What an override or a schedule asks for is an edit of the capacity, and so is going back from it. */
function mustSteer({ fleet, desired }: Comparison, name: string, differs: boolean): boolean {
  const { steered, isImposed, policy } = desired;
  const unconfirmed = unconfirmedWrite(fleet.writes)?.patch;
  if (!same(steered, fleet.applied.capacity)) return true;
  if (unconfirmed?.settings.includes(name) && (isImposed || unconfirmed.target.capacity)) return true;
  return isImposed && differs && name === CAPACITY_FIELDS.total && !policy.conceded?.includes(name);
}

function restated({ current, live }: Comparison, changed: readonly string[]): Settings {
  const names = current.mutable.filter(({ name, alwaysSent }) => alwaysSent && !changed.includes(name));
  return changed.length === 0 ? {} : Object.fromEntries(names.map(({ name }) => [name, (live.spec as Settings)[name]]));
}

/** Only keys that we put there are ever removed. Foreign tags stay. */
function tagsToWrite(comparison: Comparison): TagChanges {
  const { fleet, desired, current, live } = comparison;
  const wanted = managedTags(desired.spec, desired.policy, current);
  const applied = managedTags(current.applied, desired.policy, current);
  const unconfirmed = unconfirmedWrite(fleet.writes)?.patch.tags ?? {};
  const mustWrite = (key: string): boolean => {
    const value = tagValue(wanted, key);
    if (Object.hasOwn(unconfirmed, key) || tagValue(applied, key) !== value) return true;
    return (
      tagValue(live.tags, key) !== value && ((heals(comparison) && value !== null) || isOurTag(key, live, current))
    );
  };
  const earlier = desired.policy.ignored.includes("tags")
    ? []
    : [unconfirmed, ...current.written.map(({ tags }) => tags)];
  const keys = distinct([wanted, applied, ...earlier].flatMap((tags) => Object.keys(tags)));
  return Object.fromEntries(keys.filter(mustWrite).map((key) => [key, tagValue(wanted, key)]));
}
