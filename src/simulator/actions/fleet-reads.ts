import type { HistoryRecord, SpotFleetRequestConfig } from "@aws-sdk/client-ec2";
import type { Input, Output } from "../api.ts";
import { Ec2Error, required } from "../errors.ts";
import { HISTORY_KEPT_MS, historyKey } from "../events.ts";
import { statusOf } from "../health.ts";
import type { FleetRow, HistoryRow } from "../rows.ts";
import { describeTagList } from "../tags.ts";
import type { World } from "../world.ts";
import { echoConfig, echoList } from "./fleet-echo.ts";
import { isFleetId, refuseId } from "./ids.ts";
import { checkPageSize, listRows, paginate, paginateList } from "./listing.ts";

export function describeSpotFleetRequests(
  world: World,
  input: Input<"DescribeSpotFleetRequests">,
): Output<"DescribeSpotFleetRequests"> {
  const onUnknown = (id: string): void => {
    if (world.behaviour.unknownIdFailsBatch || !isFleetId(id)) refuseId("sfr", id);
  };
  const { items, NextToken } = listRows(
    world,
    { table: world.fleets, filters: {}, onUnknown },
    input.SpotFleetRequestIds,
    input,
  );
  return { SpotFleetRequestConfigs: items.map((fleet) => describeFleet(world, fleet)), NextToken };
}

function describeFleet(world: World, fleet: FleetRow): SpotFleetRequestConfig {
  return {
    SpotFleetRequestId: fleet.id,
    SpotFleetRequestState: fleet.state,
    ActivityStatus: fleet.activity,
    CreateTime: new Date(fleet.createdAt),
    Tags: echoList(world.behaviour, describeTagList(fleet.tags)),
    SpotFleetRequestConfig: {
      FulfilledCapacity: fleet.fulfilled - (world.behaviour.fulfilledIncludesOnDemand ? 0 : fleet.onDemandFulfilled),
      OnDemandFulfilledCapacity: fleet.onDemandFulfilled,
      ...echoConfig(world, fleet.config),
    },
  };
}

/** Instances that are shutting down are still listed: reproio/ecs_deploy#42. */
export function describeSpotFleetInstances(
  world: World,
  input: Input<"DescribeSpotFleetInstances">,
): Output<"DescribeSpotFleetInstances"> {
  const id = required(input.SpotFleetRequestId, "SpotFleetRequestId");
  checkPageSize(input, 1, 1000);
  const fleet = world.fleets.seen(id) ?? refuseId("sfr", id);
  const instances = world.instances.getAll(fleet.instanceIds);
  const { items, NextToken } = paginateList(world, input, instances, (instance) => instance.id);
  return {
    SpotFleetRequestId: id,
    ActiveInstances: items.map((instance) => ({
      InstanceId: instance.id,
      InstanceType: instance.machine.instanceType,
      SpotInstanceRequestId: instance.spotRequestId,
      // EC2 API reference, `ActiveInstance`: healthy means only that no status check is impaired.
      InstanceHealth: statusOf(instance) === "impaired" ? "unhealthy" : "healthy",
    })),
    NextToken,
  };
}

export function describeSpotFleetRequestHistory(
  world: World,
  input: Input<"DescribeSpotFleetRequestHistory">,
): Output<"DescribeSpotFleetRequestHistory"> {
  const id = required(input.SpotFleetRequestId, "SpotFleetRequestId");
  const StartTime = required(input.StartTime, "StartTime");
  checkPageSize(input, 1, 1000);
  // This call has been seen to use a code of its own: boto/boto3#1336.
  if (!isFleetId(id)) throw new Ec2Error(world.behaviour.malformedHistoryIdCode, `Invalid id: "${id}"`);
  const fleet = world.fleets.seen(id) ?? refuseId("sfr", id);
  const from = Math.max(StartTime.getTime(), world.time - HISTORY_KEPT_MS);
  const until = world.time - world.timings.historyLagMs;

  const { items, NextToken } = paginate(world, input, function* (cursor) {
    for (let number = Math.max(fleet.historyStart, Number(cursor)); number < fleet.historyEnd; number++) {
      const row = world.history.get(historyKey(id, number));
      if (!row || row.createdAt < from || row.createdAt > until) continue;
      if (!input.EventType || input.EventType === row.type) yield [String(number + 1), row] as const;
    }
  });
  return {
    SpotFleetRequestId: id,
    StartTime,
    HistoryRecords: items.map(describeRecord),
    NextToken,
    LastEvaluatedTime: NextToken ? undefined : new Date(Math.max(0, until)),
  };
}

function describeRecord({ createdAt, type, subType, description, instanceId }: HistoryRow): HistoryRecord {
  return {
    Timestamp: new Date(createdAt),
    EventType: type,
    EventInformation: { EventSubType: subType, EventDescription: description || undefined, InstanceId: instanceId },
  };
}
