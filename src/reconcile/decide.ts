// The one decision behind a plan, the workflow and the scan.
import { distinct, sameJson } from "../lib/collections.ts";
import {
  type Change,
  diffSpecs,
  isFleetSpec,
  type RootDevices,
  removesReportedDefault,
  type Spec,
} from "../spec/index.ts";
import type { Unread, Writes } from "../store/record.ts";
import { OWNERSHIP_PREFIX } from "./ownership.ts";
import {
  FLEET_SETTINGS,
  type FleetSetting,
  liveChanges,
  missingTags,
  type Settings,
  settingsOf,
  tagValue,
  takeSettings,
  withFallback,
} from "./settings.ts";
import { fillUnread } from "./unread.ts";
import type { Tags } from "./world.ts";

export interface Desired {
  spec: Spec;
  /** On-Demand units that should cover for missing Spot capacity. */
  fallback: number;
  tainted: boolean;
}

export interface Applied {
  spec: Spec;
  fallback: number;
  rootDevices: RootDevices;
  ownership: Tags;
  /** Settings that we began to write but never saw done. Whatever is left of them is ours to undo. */
  attempts: readonly Settings[];
  /** Present while the spec is still an import's. */
  unread?: Unread;
}

export interface Observed {
  /** `ended` ran its course; `gone` did not; `stuck` has been in error for long. */
  life: "running" | "stuck" | "gone" | "ended";
  /** The last known values, with every tag. Absent when there are none. */
  settings?: Settings;
  /** False while EC2 shows values that are about to change. */
  steady: boolean;
}

export interface Decision {
  action: "none" | "create" | "update" | "replace";
  /** The user's edits, and the drift that an update will undo. */
  changes: Change[];
  /** From the live value to the applied one. */
  drift: Change[];
  /** Whether the user's edits, or a taint, ask for more than keeping the applied spec alive. */
  edited: boolean;
  /** For a fleet that stays. */
  writes: Writes;
  /** For a new fleet: the desired spec, with the live values of the settings that someone else owns. */
  launch: Spec;
}

const NO_WRITES: Writes = { setTags: {}, removeTags: [] };

export function decide(desired: Desired, applied: Applied | undefined, observed: Observed): Decision {
  if (!applied) {
    return {
      action: "create",
      changes: diffSpecs(undefined, desired.spec),
      drift: [],
      edited: true,
      writes: NO_WRITES,
      launch: desired.spec,
    };
  }
  // Edits come from the two specs alone, so nothing that EC2 fills in or respells can look like one.
  const edits = editsOf(desired.spec, applied);
  const heals = desired.spec.drift_policy === "heal";
  const needsNewFleet = desired.tainted || edits.some((edit) => edit.forces_replacement);
  const edited = needsNewFleet || edits.some((edit) => edit.class !== "local");
  const inPlace = edits.length > 0 ? "update" : "none";
  const base = {
    changes: edits,
    drift: [],
    edited,
    writes: NO_WRITES,
    launch: launchOf(desired.spec, applied, observed.settings),
  };

  if (observed.life === "ended") return { ...base, action: needsNewFleet ? "create" : inPlace };
  if (observed.life === "gone") return { ...base, action: heals || edited ? "create" : inPlace };

  const live = observed.steady ? observed.settings : undefined;
  const drift = live ? driftOf(desired.spec, applied, live) : [];
  // An edit may well be the remedy for an error, such as a smaller capacity for a quota.
  if (needsNewFleet || (observed.life === "stuck" && heals && !edited && drift.length === 0))
    return { ...base, drift, action: "replace" };

  const undone = heals ? drift.filter((change) => !edits.some((edit) => isSameSetting(edit, change))) : [];
  const changes = [...edits, ...undone];
  return {
    ...base,
    action: changes.length > 0 ? "update" : "none",
    changes,
    drift,
    writes: live ? writesFor(desired, applied, live) : NO_WRITES,
  };
}

/** Differences between the specs that count for nothing: in fields that someone else owns, or that an import could not read. */
export function overlookedEdits(spec: Spec, applied: Applied): Change[] {
  const counted = new Set(editsOf(spec, applied).map((edit) => edit.path));
  return diffSpecs(applied.spec, spec, { rootDevices: applied.rootDevices }).filter(
    (change) => !counted.has(change.path),
  );
}

function editsOf(spec: Spec, applied: Applied): Change[] {
  if (spec === applied.spec) return [];
  const compared = takeSettings(spec, settingsOf(applied.spec), spec.ignore_changes);
  const { unread, rootDevices } = applied;
  if (!unread) return diffSpecs(applied.spec, compared, { rootDevices });
  return diffSpecs(fillUnread(applied.spec, spec, unread), compared, { rootDevices }).filter(
    (change) => !removesReportedDefault(change),
  );
}

function isSameSetting(a: Change, b: Change): boolean {
  const templates = "launch_template_config";
  return a.path === b.path || (a.path.startsWith(templates) && b.path.startsWith(templates));
}

export function launchOf(spec: Spec, applied: Applied, live: Settings | undefined): Spec {
  if (!live) return spec;
  const usable = Object.entries(live.tags).filter(
    ([key]) => !key.startsWith("aws:") && !key.startsWith(OWNERSHIP_PREFIX),
  );
  return takeSettings(
    spec,
    { ...withFallback(live, -applied.fallback), tags: Object.fromEntries(usable) },
    spec.ignore_changes,
  );
}

function isIgnored(spec: Spec, name: string): boolean {
  return (spec.ignore_changes as readonly string[]).includes(name);
}

/** EC2 modifies only a `maintain` fleet, and we touch only what nobody else owns. */
function managedSettings(spec: Spec): FleetSetting[] {
  return isFleetSpec(spec) && spec.fleet_type === "maintain"
    ? FLEET_SETTINGS.filter((name) => !isIgnored(spec, name))
    : [];
}

function managedTags(spec: Spec, tags: Tags, applied: Applied): Tags {
  return isIgnored(spec, "tags") ? applied.ownership : { ...tags, ...applied.ownership };
}

function driftOf(spec: Spec, applied: Applied, live: Settings): Change[] {
  const expected = withFallback(settingsOf(applied.spec), applied.fallback);
  const isOurAttempt = (name: FleetSetting): boolean =>
    applied.attempts.some(
      (attempt) => !sameJson(attempt[name], expected[name]) && liveChanges(spec, name, live, attempt).length === 0,
    );
  const ofSettings = managedSettings(spec).flatMap((name) =>
    isOurAttempt(name) ? [] : liveChanges(applied.spec, name, live, expected),
  );
  const ofTags = Object.entries(missingTags(live.tags, managedTags(spec, expected.tags, applied)))
    .filter(
      ([key]) =>
        !applied.attempts.some((attempt) => tagValue(attempt.tags, key) === tagValue(live.tags, key)) ||
        key.startsWith(OWNERSHIP_PREFIX),
    )
    .map(
      ([key, to]): Change => ({
        path: `tags.${key}`,
        from: tagValue(live.tags, key) ?? null,
        to,
        forces_replacement: false,
        class: "in-place",
      }),
    );
  return [...ofSettings, ...ofTags];
}

/** Under `report`, only what the user edited is written, and other drift stays as it is. */
function writesFor(desired: Desired, applied: Applied, live: Settings): Writes {
  const { spec } = desired;
  const heals = spec.drift_policy === "heal";
  const wanted = withFallback(settingsOf(spec), desired.fallback);
  const earlier = [withFallback(settingsOf(applied.spec), applied.fallback), ...applied.attempts];

  const changed = managedSettings(spec).filter((name) => {
    const edited = earlier.some((settings) => !sameJson(settings[name], wanted[name]));
    if (liveChanges(spec, name, live, wanted).length > 0) return heals || edited;
    // Taking a value out of a template looks, in a read-back, like a default that EC2 filled in.
    const unsent = !applied.attempts.some((attempt) => sameJson(attempt[name], wanted[name]));
    const isEdit = !sameJson(earlier[0]?.[name], wanted[name]);
    return isEdit && unsent && name === "launch_template_config" && !sameJson(live[name], wanted[name]);
  });
  const policy = changed.includes("excess_capacity_termination_policy") ? wanted : live;

  const wantedTags = managedTags(spec, wanted.tags, applied);
  const earlierTags = earlier.map((settings) => managedTags(spec, settings.tags, applied));
  const setTags = Object.entries(missingTags(live.tags, wantedTags)).filter(
    ([key, value]) => heals || earlierTags.some((tags) => tagValue(tags, key) !== value),
  );
  // Only keys that we put there are removed. Foreign tags stay.
  const ourKeys = distinct(earlierTags.flatMap((tags) => Object.keys(tags)));

  return {
    targetCapacity: changed.includes("target_capacity") ? wanted.target_capacity : undefined,
    onDemandTargetCapacity: changed.includes("on_demand_target_capacity")
      ? wanted.on_demand_target_capacity
      : undefined,
    excessPolicy: changed.length > 0 ? policy.excess_capacity_termination_policy : undefined,
    templates: changed.includes("launch_template_config") || undefined,
    setTags: Object.fromEntries(setTags),
    removeTags: ourKeys.filter(
      (key) => tagValue(wantedTags, key) === undefined && tagValue(live.tags, key) !== undefined,
    ),
  };
}
