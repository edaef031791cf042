// Drift in a fleet's own settings and tags: what EC2 shows, that neither the applied spec nor a write of ours explains.
import { CAPACITY_FIELDS, EXCESS_POLICY, isSentUnseen } from "../../model/capacity.ts";
import type { Observation } from "../../model/observation.ts";
import { FLEET_TAGS } from "../../model/repairs.ts";
import { missingTags, type Tags, tagValue } from "../../model/tags.ts";
import { type Change, type Policy, type Settings, type Spec, same, settingChanges } from "../../spec/index.ts";
import type { Rules } from "../goal.ts";
import type { Current } from "../inputs.ts";

export function driftOf(rules: Rules, current: Current): Change[] {
  const { live, expected, mutable, life, hold, awaitsOverride } = current;
  if (!live || life === "ended") return [];
  const policy = withoutTruces(rules);
  const ofSettings = mutable
    .filter(({ name }) => !policy.ignored.includes(name) && !isScalersChoice(name, current, policy))
    .filter(({ name }) => !(awaitsOverride && name === CAPACITY_FIELDS.total))
    .filter(({ name }) => !isSentUnseen(name, hold) && !isOurSetting(name, live, current))
    .flatMap(({ name }) => settingChanges(name, live.spec, expected));
  const ofTags = Object.entries(missingTags(live.tags, managedTags(expected, policy, current)))
    .filter(([key]) => !isOurTag(key, live, current))
    .map(([key, to]): Change => {
      return { path: `tags.${key}`, from: tagValue(live.tags, key), to, forces_replacement: false, class: "in-place" };
    });
  return [...ofSettings, ...ofTags];
}

function withoutTruces(rules: Rules): Rules {
  const { ignored, conceded } = rules;
  return conceded?.length
    ? { ...rules, ignored: ignored.filter((name) => !conceded.includes(name)), conceded: [] }
    : rules;
}

/** Our ownership tags are kept on a fleet whoever owns the others, unless they too are being fought over. */
export function managedTags({ tags }: Spec, { ignored, conceded }: Rules, { ownership }: Current): Tags {
  if (conceded?.includes(FLEET_TAGS)) return {};
  return ignored.includes(FLEET_TAGS) ? ownership : { ...tags, ...ownership };
}

/**
 * A scaler that owns the capacity lowers it with `noTermination` to choose the instance itself. Putting the policy back
 * would have EC2 end one of its own choice, and no read can show that the scaler is not just about to lower it again.
 */
export function isScalersChoice(name: string, { wasLoweredGently }: Current, { ignored }: Policy): boolean {
  return name === EXCESS_POLICY && ignored.includes(CAPACITY_FIELDS.total) && wasLoweredGently === true;
}

/** Whether the live value is one that we wrote, and that the applied spec does not have. */
export function isOurSetting(name: string, live: Observation, { written, expected }: Current): boolean {
  return written.some(
    (spec) =>
      !same((spec as Settings)[name], (expected as Settings)[name]) &&
      settingChanges(name, live.spec, spec).length === 0,
  );
}

export function isOurTag(key: string, live: Observation, { written, expected }: Current): boolean {
  const value = tagValue(live.tags, key);
  return value !== tagValue(expected.tags, key) && written.some(({ tags }) => tagValue(tags, key) === value);
}
