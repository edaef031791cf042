import { tags } from "../codecs/collections.ts";
import { boolean, oneOf, price, text } from "../codecs/scalars.ts";
import { tagSpecification } from "../ec2/lists.ts";
import { securityGroups } from "../ec2/network.ts";
import { type Attributes, type Canonical, table } from "../table.ts";
import {
  ignoreChanges,
  interruptionBehaviour,
  MAX_REQUEST_TAGS,
  reconciliation,
  terraformOnly,
  validity,
} from "./common.ts";
import { launchFields, subnetFormat, zoneFormat } from "./launch.ts";
import { metadataOptions } from "./metadata.ts";

function within<A extends Attributes>(member: string, attributes: A): A {
  return Object.fromEntries(Object.entries(attributes).map(([name, each]) => [name, { ...each, within: member }])) as A;
}

const request = {
  ...within("LaunchSpecification", {
    ...launchFields,
    subnet_id: { ...launchFields.subnet_id, doc: "The subnet to launch in.", codec: text(subnetFormat) },
    availability_zone: { ...launchFields.availability_zone, doc: "The zone to launch in.", codec: text(zoneFormat) },
    vpc_security_group_ids: { ...launchFields.vpc_security_group_ids, ec2: securityGroups("SecurityGroupIds") },
  }),
  tags: {
    doc: "Tags for the instance and its Spot request.",
    class: "in-place",
    codec: tags(MAX_REQUEST_TAGS),
    ec2: tagSpecification("spot-instances-request"),
    default: {},
    filled: true,
  },
  spot_price: {
    doc: "The most to pay an hour. Unset means the On-Demand price.",
    class: "replace",
    codec: price,
    ec2: "SpotPrice",
  },
  spot_type: {
    doc: "A `persistent` request launches again after an interruption; a `one-time` request ends.",
    class: "replace",
    codec: oneOf("persistent", "one-time"),
    ec2: "Type",
    default: "persistent",
    filled: true,
  },
  instance_interruption_behavior: {
    doc: "What happens to the instance when it is interrupted. `stop` and `hibernate` need a `persistent` request.",
    class: "replace",
    codec: interruptionBehaviour,
    ec2: "InstanceInterruptionBehavior",
    default: "terminate",
    filled: true,
    spellings: {
      instance_interruption_behaviour: {
        doc: "The same as `instance_interruption_behavior`.",
        codec: interruptionBehaviour,
      },
    },
  },
  ...validity,
  metadata_options: {
    ...metadataOptions,
    doc: "The instance metadata service, set just after launch. An option that is left out, or removed, stays as the instance has it.",
    ec2: null,
    onInstance: {
      ec2: metadataOptions.ec2,
      usual: {
        http_endpoint: "enabled",
        http_tokens: "optional",
        http_put_response_hop_limit: 1,
        http_protocol_ipv6: "disabled",
        instance_metadata_tags: "disabled",
      },
    },
  },
  source_dest_check: {
    doc: "False lets the instance route traffic for others. It is set just after launch, and removing it turns the check back on.",
    class: "in-place",
    codec: boolean,
    ec2: null,
    onInstance: { ec2: "SourceDestCheck", usual: true, isRestored: true },
  },
} satisfies Attributes;

const instance = {
  ...request,
  ...reconciliation,
  ignore_changes: ignoreChanges(
    "In-place fields that someone else owns. A new instance still starts with the spec's values.",
    request,
  ),
} satisfies Attributes;

export type InstanceSpec = Canonical<typeof instance>;

const computed = "is computed and shown in status.observed; remove it";

export const instanceTable = table("instance", instance, {
  refused: {
    id: terraformOnly.id,
    tags_all: terraformOnly.tags_all,
    lifecycle: terraformOnly.lifecycle,
    spot_request_state: computed,
    spot_bid_status: computed,
    spot_instance_id: computed,
    launch_specification: "belongs to a fleet; an instance has ami, instance_type and the rest directly in its spec",
  },
  outputOnly: [
    "ActualBlockHourlyPrice",
    "ClientToken",
    "CreateTime",
    "Fault",
    "InstanceId",
    "LaunchedAvailabilityZone",
    "LaunchedAvailabilityZoneId",
    "ProductDescription",
    "SpotInstanceRequestId",
    "State",
    "Status",
  ],
  neutral: { InstanceCount: 1, DryRun: false, BlockDurationMinutes: 0 },
});
