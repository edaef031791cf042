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
];
