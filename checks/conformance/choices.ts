import type { Difference } from "./meaning.ts";

export interface Choice {
  /** As README.md lists it, with the reason. */
  name: string;
  covers(difference: Difference): boolean;
}

function onlyOurs(path: RegExp): Choice["covers"] {
  return (difference) => difference.terraform === undefined && path.test(difference.path);
}

/** Where our request differs from Terraform's on purpose. */
export const CHOICES: readonly Choice[] = [
  {
    name: "Ownership tags",
    covers: onlyOurs(
      /^(\.SpotFleetRequestConfig)?\.TagSpecifications\[spot-\w+-request\](\.ResourceType|\.Tags\[spotkeeper:.*)?$/,
    ),
  },
  {
    name: "No maximum of 0",
    covers: ({ path, terraform, ours }) =>
      terraform === 0 && ours === undefined && /\.InstanceRequirements\.\w+\.Max$/.test(path),
  },
  { name: "Network bandwidth is sent", covers: onlyOurs(/\.NetworkBandwidthGbps\.(Min|Max)$/) },
  {
    name: "An instance's interface is deleted with it",
    covers: onlyOurs(/^\.LaunchSpecification\.NetworkInterfaces\[.*\]\.DeleteOnTermination$/),
  },
  { name: "We name the alarms", covers: ({ path }) => /^\.Alarms\.\w+\.Alarm(Name|Description)$/.test(path) },
];

/** Fields in which a converted spec truly differs from what Terraform made, so its plan must show them and no more. */
export const PLANNED: Record<string, { from: ("configuration" | "state")[]; fields: string[] }> = {
  // The provider never sends these.
  requirements_general: { from: ["configuration"], fields: ["network_bandwidth_gbps"] },
  single_server: { from: ["configuration", "state"], fields: ["volume_tags"] },
  // The provider sends these, and leaves them out of its state.
  placement: { from: ["state"], fields: ["placement_group", "placement_tenancy"] },
  placement_without_zone: { from: ["state"], fields: ["placement_group", "placement_tenancy"] },
  public_address: { from: ["state"], fields: ["vpc_security_group_ids"] },
  public_address_without_subnet: { from: ["state"], fields: ["vpc_security_group_ids"] },
};
