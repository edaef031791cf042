// The part of a spec that can change on a live fleet, by our hand or behind our back.
import { sameJson } from "../lib/collections.ts";
import {
  type Change,
  diffSpecs,
  type FleetSpec,
  isFleetSpec,
  type LaunchTemplateConfig,
  type Spec,
} from "../spec/index.ts";
import type { Writes } from "../store/record.ts";
import type { Tags } from "./world.ts";

export const FLEET_SETTINGS = [
  "target_capacity",
  "on_demand_target_capacity",
  "excess_capacity_termination_policy",
  "launch_template_config",
] as const;
export type FleetSetting = (typeof FLEET_SETTINGS)[number];

export type Settings = Partial<Pick<FleetSpec, FleetSetting>> & { tags: Tags };

export function settingsOf(spec: Spec): Settings {
  if (!isFleetSpec(spec)) return { tags: spec.tags };
  const {
    target_capacity,
    on_demand_target_capacity,
    excess_capacity_termination_policy,
    launch_template_config,
    tags,
  } = spec;
  return {
    target_capacity,
    on_demand_target_capacity,
    excess_capacity_termination_policy,
    launch_template_config,
    tags,
  };
}

/** `spec` with the named settings taken from `source`. A fleet never gains or loses templates this way. */
export function takeSettings(spec: Spec, source: Settings, names: readonly string[]): Spec {
  const own = settingsOf(spec);
  const taken = [...FLEET_SETTINGS, "tags" as const].filter(
    (name) => names.includes(name) && own[name] !== undefined && source[name] !== undefined,
  );
  return taken.length === 0 ? spec : { ...spec, ...Object.fromEntries(taken.map((name) => [name, source[name]])) };
}

/** Fallback raises both capacities, which leaves the Spot target as it was: only so can we see Spot come back. */
export function withFallback(settings: Settings, units: number): Settings {
  if (units === 0 || settings.target_capacity === undefined) return settings;
  return {
    ...settings,
    target_capacity: settings.target_capacity + units,
    on_demand_target_capacity: (settings.on_demand_target_capacity ?? 0) + units,
  };
}

/** What must change to get from the live value to the expected one. */
export function liveChanges(spec: Spec, name: FleetSetting, live: Settings, expected: Settings): Change[] {
  const [from, to] = [live[name], expected[name]];
  if (from === undefined || to === undefined || sameJson(from, to)) return [];
  if (name !== "launch_template_config")
    return [{ path: name, from, to, forces_replacement: false, class: "in-place" }];
  const withTemplates = (launch_template_config: unknown): Spec => ({
    ...spec,
    launch_template_config: launch_template_config as LaunchTemplateConfig[],
  });
  // EC2 may fill in a template's other name, or a price protection threshold. That is nobody's change.
  const filledIn = (change: Change): boolean =>
    change.to === null && /\.launch_template_specification\.|_percentage_over_lowest_price$/.test(change.path);
  return diffSpecs(withTemplates(from), withTemplates(to)).filter((change) => !filledIn(change));
}

export function tagValue(tags: Tags, key: string): string | undefined {
  return Object.hasOwn(tags, key) ? tags[key] : undefined;
}

export function missingTags(live: Tags, wanted: Tags): Record<string, string> {
  return Object.fromEntries(Object.entries(wanted).filter(([key, value]) => tagValue(live, key) !== value));
}

export function isModification(writes: Writes): boolean {
  return writes.excessPolicy !== undefined;
}

export function hasWrites(writes: Writes): boolean {
  return isModification(writes) || writes.removeTags.length > 0 || Object.keys(writes.setTags).length > 0;
}

/** Whether a read of the fleet shows these writes, made for `spec`, as done. */
export function showsWrites(live: Settings, writes: Writes, spec: Spec): boolean {
  const shows = <T>(written: T | undefined, value: T | undefined): boolean =>
    written === undefined || written === value;
  return (
    shows(writes.targetCapacity, live.target_capacity) &&
    shows(writes.onDemandTargetCapacity, live.on_demand_target_capacity) &&
    shows<string>(writes.excessPolicy, live.excess_capacity_termination_policy) &&
    (!writes.templates || liveChanges(spec, "launch_template_config", live, settingsOf(spec)).length === 0) &&
    Object.keys(missingTags(live.tags, writes.setTags)).length === 0 &&
    writes.removeTags.every((key) => tagValue(live.tags, key) === undefined)
  );
}
