// What an import could not read from EC2. The first submission supplies it, so that moving in replaces nothing.
import type { LaunchSpecification } from "./attributes/launch.ts";
import { type InstanceSettings, instanceSettingsOf, withInstanceSettings } from "./instance-settings.ts";
import { isFleetSpec, launchesOf, mapLaunches, type Spec } from "./spec.ts";
import { own, same } from "./values.ts";

export interface Unread {
  /** For pools with a public IP and no known security groups: the VPC's default group if an instance showed it, or null. */
  groups: Record<string, string | null>;
  /** A single request shows its user data only through a running instance. */
  userData?: true;
  /** What every instance had, when EC2 showed no tags in any launch specification. It may leave them out. */
  instanceTags?: Readonly<Record<string, string>>;
  /** All that a single instance showed. EC2 does not say which of them anyone chose. */
  settings?: InstanceSettings;
}

export function poolOf({ ami, instance_type, subnet_id, availability_zone }: LaunchSpecification): string {
  return [ami, instance_type, subnet_id, availability_zone].join(" ");
}

/** The imported spec, with the gaps in it filled from the desired one. */
export function fillUnread(imported: Spec, desired: Spec, { groups, userData, instanceTags, settings }: Unread): Spec {
  const grouped = mapLaunches(imported, (launch) => {
    const known = groups[poolOf(launch)];
    const { vpc_security_group_ids: supplied, tags } =
      launchesOf(desired).find((other) => poolOf(other) === poolOf(launch)) ?? {};
    const fits = known === null || (known !== undefined && same(supplied, [known]));
    const areShown =
      instanceTags && tags && Object.entries(tags).every(([key, value]) => own(instanceTags, key) === value);
    return { ...launch, ...(fits && supplied && { vpc_security_group_ids: supplied }), ...(areShown && { tags }) };
  });
  const { wait_for_fulfillment, timeouts, ignore_changes } = desired;
  const filled = { ...grouped, wait_for_fulfillment, timeouts, ignore_changes };
  if (isFleetSpec(filled) && isFleetSpec(desired))
    return { ...filled, terminate_instances_on_delete: desired.terminate_instances_on_delete };
  if (isFleetSpec(filled) || isFleetSpec(desired)) return imported;
  const { user_data_sha256 } = userData ? desired : filled;
  const named = Object.keys(instanceSettingsOf(desired)).map((path) => [path, settings?.[path]]);
  // EC2 shows the On-Demand price on a single request that named none.
  const priced = { ...filled, user_data_sha256, spot_price: desired.spot_price && filled.spot_price };
  return withInstanceSettings(priced, Object.fromEntries(named));
}
