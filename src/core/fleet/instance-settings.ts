// Which of the settings that are made after launch, such as the metadata options, a fleet's instances lack.
import { distinct } from "../../lib/collections.ts";
import type { LiveFleet, Tagging } from "../../model/fleet.ts";
import { type Instance, type Inventory, instancesOf, launchTime } from "../../model/observation.ts";
import {
  editedInstanceSettings,
  fillUnread,
  type InstanceSettings,
  instanceSettingsOf,
  type Spec,
  settingAt,
} from "../../spec/index.ts";
import type { Rules } from "../goal.ts";
import { TIMING } from "../timing.ts";
import type { World } from "../world.ts";

export interface SettingFault {
  instance: Instance;
  path: string;
  wanted: unknown;
  /** Someone changed it. Otherwise it is our own job: a new instance, or an edit. */
  isDrift: boolean;
}

export interface SettingRepair {
  instance: Pick<Instance, "settings"> & { id: string; launchedAt: number };
  changes: InstanceSettings;
}

export function settingFaults(
  fleet: LiveFleet,
  { ignored, conceded = [] }: Rules,
  inventory: Inventory,
  world: Pick<World, "spec">,
): SettingFault[] {
  const { taggedThrough = -1, edited } = fleet.tagging;
  const declared = instanceSettingsOf(world.spec(fleet.applied.spec));
  const wanted = Object.entries({ ...edited?.settings, ...declared });
  if (wanted.length === 0) return [];
  const isTheirs = (name: string): boolean => ignored.includes(name) && !conceded.includes(name);

  return instancesOf(inventory, fleet.id).flatMap((instance) => {
    // Nobody has a reason to change an instance that does not serve yet.
    const isNew = launchTime(instance) > taggedThrough || fleet.role === "candidate";
    return wanted
      .filter(([path, value]) => differs(instance, path, value))
      .filter(([path]) => (isNew && path in declared) || !isTheirs(settingAt(path)))
      .map(([path, value]) => ({
        instance,
        path,
        wanted: value,
        isDrift: !isNew && !(path in (edited?.settings ?? {})),
      }));
  });
}

/** EC2 describes no network for an instance that has none yet. What it does not show is not as wanted. */
function differs({ settings }: Instance, path: string, value: unknown): boolean {
  return settings?.[path] !== value;
}

export function lackedSettings(instance: Instance, wanted: InstanceSettings): string[] {
  return Object.keys(wanted).filter((path) => differs(instance, path, wanted[path]));
}

/** The faults that we may mend, by instance. */
export function settingRepairs(faults: readonly SettingFault[], { heals, conceded = [] }: Rules): SettingRepair[] {
  const allowed = faults.filter(({ path, isDrift }) => !isDrift || (heals && !conceded.includes(settingAt(path))));
  return distinct(allowed.map(({ instance }) => instance)).map((instance) => {
    const own = allowed.filter((fault) => fault.instance === instance);
    return {
      instance: { id: instance.facts.id, launchedAt: launchTime(instance), settings: instance.settings },
      changes: Object.fromEntries(own.map(({ path, wanted }) => [path, wanted])),
    };
  });
}

/** Remembers what an edit asks for, since under `report` nothing else would write it. */
export function withEdit({ applied, tagging }: LiveFleet, next: Spec, world: World): Tagging["edited"] {
  const before = world.spec(applied.spec);
  const edit = editedInstanceSettings(applied.unread ? fillUnread(before, next, applied.unread) : before, next);
  if (Object.keys(edit).length === 0) return tagging.edited;
  return { settings: { ...tagging.edited?.settings, ...edit }, until: world.now + TIMING.lostCall };
}
