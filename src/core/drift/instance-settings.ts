import type { Serving } from "../../model/fleet.ts";
import { isAlive } from "../../model/observation.ts";
import type { Reason } from "../../model/reason.ts";
import type { Resource } from "../../model/resource.ts";
import { instanceFaults } from "../fleet/instance-faults.ts";
import type { SettingFault } from "../fleet/instance-settings.ts";
import type { World } from "../world.ts";

const CHANGED = "InstanceSettingsChanged";
const NOT_SET = "InstanceSettingsNotSet";
export const SETTING_DRIFTS: readonly string[] = [CHANGED, NOT_SET];

/** A setting that EC2 refuses to make counts too: the instance runs without it, and the spec says otherwise. */
export function instanceSettingDrift(resource: Resource, fleet: Serving, world: World): Reason | undefined {
  if (!isAlive(fleet.observed)) return undefined;
  const faults = instanceFaults(resource, fleet, world).settings;
  const refusal = resource.backoffs.tag;
  const shown = refusal ? faults : faults.filter(({ isDrift }) => isDrift);
  if (shown.length === 0) return undefined;
  return {
    reason: shown.some(({ isDrift }) => isDrift) ? CHANGED : NOT_SET,
    message: `${shown.map(inWords).join("; ")}.${refusal ? ` ${refusal.reason}: ${refusal.message}` : ""}`,
  };
}

function inWords({ instance: { facts, settings }, path, wanted }: SettingFault): string {
  return `${path} of ${facts.id} is ${JSON.stringify(settings?.[path]) ?? "unset"} and should be ${JSON.stringify(wanted)}`;
}
