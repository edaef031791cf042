// The fields of a spec that can change on a running fleet, by our hand or behind our back.
import { memoize } from "../lib/memoize.ts";
import { type Change, diffSpecs } from "./diff.ts";
import { type Spec, tableOf } from "./spec.ts";
import type { Mutable } from "./table.ts";
import { same } from "./values.ts";

/** Values of top-level fields, by name. */
export type Settings = Readonly<Record<string, unknown>>;

export interface MutableSetting extends Mutable {
  name: string;
}

/** Those that this spec has: a fleet without launch templates cannot be given any. */
export const mutableSettingsOf: (spec: Spec) => readonly MutableSetting[] = memoize((spec) =>
  tableOf(spec).entries.flatMap(([name, { mutable }]) =>
    mutable && (spec as Settings)[name] !== undefined ? { name, ...mutable } : [],
  ),
);

/** `spec` with other values for some of its fields. It gains and loses none. */
export function withSettings(spec: Spec, settings: Settings): Spec {
  const taken = Object.entries(settings).filter(([name, value]) => {
    const old = (spec as Settings)[name];
    return value !== undefined && old !== undefined && value !== old;
  });
  return taken.length === 0 ? spec : { ...spec, ...Object.fromEntries(taken) };
}

/** The top-level field that a change's path lies in. */
export function settingAt(path: string): string {
  return path.replace(/[.[].*/s, "");
}

/** What must change to get one setting from the value that EC2 shows to the one that `expected` has. */
export function settingChanges(name: string, live: Settings, expected: Spec): Change[] {
  if (same(live[name], (expected as Settings)[name])) return [];
  // EC2 may fill in a template's other name, or a price protection threshold. That is nobody's change.
  const isFilledIn = ({ path, to }: Change): boolean =>
    to === null && /\.launch_template_specification\.|_percentage_over_lowest_price$/.test(path);
  return diffSpecs(withSettings(expected, { [name]: live[name] }), expected).filter((change) => !isFilledIn(change));
}
