import type { InstanceStatus, InstanceStatusSummary } from "@aws-sdk/client-ec2";
import type { Input, Output } from "../api.ts";
import { invalidValue } from "../errors.ts";
import { statusOf } from "../health.ts";
import type { InstanceRow } from "../rows.ts";
import type { World } from "../world.ts";
import { refuseId } from "./ids.ts";
import { describeState } from "./instances.ts";
import { checkPageSize, type Listing, listRows } from "./listing.ts";

type Status = ReturnType<typeof statusOf>;

const REACHABILITY = { initializing: "initializing", impaired: "failed", ok: "passed" } as const;

/** A bad image fails the instance's own check. The host under it is sound. */
function systemStatusOf(instance: InstanceRow): Status {
  const status = statusOf(instance);
  return status === "impaired" ? "ok" : status;
}

function summarise(Status: Status): InstanceStatusSummary {
  if (Status === "not-applicable") return { Status };
  return { Status, Details: [{ Name: "reachability", Status: REACHABILITY[Status] }] };
}

function describeStatus(instance: InstanceRow): InstanceStatus {
  return {
    InstanceId: instance.id,
    AvailabilityZone: instance.machine.zone,
    InstanceState: describeState(instance.state),
    InstanceStatus: summarise(statusOf(instance)),
    SystemStatus: summarise(systemStatusOf(instance)),
  };
}

export function describeInstanceStatus(
  world: World,
  input: Input<"DescribeInstanceStatus">,
): Output<"DescribeInstanceStatus"> {
  const { InstanceIds, IncludeAllInstances, Filters = [] } = input;
  if (InstanceIds && InstanceIds.length > 100) throw invalidValue("At most 100 instance ids can be named at once.");
  checkPageSize(input, 5, 1000);
  const listing: Listing<InstanceRow> = {
    table: world.instances,
    filters: {
      "availability-zone": ({ machine }) => machine.zone,
      "instance-state-name": ({ state }) => state,
      "instance-status.status": statusOf,
      "system-status.status": systemStatusOf,
    },
    onUnknown: (id) => refuseId("i", id),
  };
  const running = IncludeAllInstances ? [] : [{ Name: "instance-state-name", Values: ["running"] }];
  const { items, NextToken } = listRows(world, listing, InstanceIds, { ...input, Filters: [...Filters, ...running] });
  return { InstanceStatuses: items.map(describeStatus), NextToken };
}
