// What an import could not read from EC2. The first submission supplies it, so that moving in replaces nothing.
import { sameJson } from "../lib/collections.ts";
import { isFleetSpec, type LaunchSpecification, launchesOf, type Spec } from "../spec/index.ts";
import type { Unread } from "../store/record.ts";

export function poolOf({ ami, instance_type, subnet_id, availability_zone }: LaunchSpecification): string {
  return [ami, instance_type, subnet_id, availability_zone].join(" ");
}

/** The imported spec, with the gaps in it filled from the desired one. */
export function fillUnread(imported: Spec, desired: Spec, { groups, userData }: Unread): Spec {
  const withGroups = <T extends LaunchSpecification>(launch: T): T => {
    const known = groups[poolOf(launch)];
    const supplied = launchesOf(desired).find((other) => poolOf(other) === poolOf(launch))?.vpc_security_group_ids;
    const fits = known === null || (known !== undefined && sameJson(supplied, [known]));
    return fits && supplied ? { ...launch, vpc_security_group_ids: supplied } : launch;
  };
  const neverSent = { wait_for_fulfillment: desired.wait_for_fulfillment, timeouts: desired.timeouts };
  if (isFleetSpec(imported) && isFleetSpec(desired)) {
    const { terminate_instances_on_delete, ignore_changes } = desired;
    return {
      ...imported,
      ...neverSent,
      ignore_changes,
      terminate_instances_on_delete,
      launch_specification: imported.launch_specification?.map(withGroups),
    };
  }
  if (isFleetSpec(imported) || isFleetSpec(desired)) return imported;
  const { ignore_changes } = desired;
  const { user_data_sha256 } = userData ? desired : imported;
  // EC2 shows the On-Demand price on a single request that named none.
  return {
    ...withGroups(imported),
    ...neverSent,
    ignore_changes,
    user_data_sha256,
    spot_price: desired.spot_price && imported.spot_price,
  };
}
