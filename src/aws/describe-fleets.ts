import {
  DescribeSpotFleetRequestHistoryCommand,
  DescribeSpotFleetRequestsCommand,
  type DescribeSpotFleetRequestsRequest,
  type HistoryRecord,
  type SpotFleetRequestConfig,
} from "@aws-sdk/client-ec2";
import { distinct } from "../lib/collections.ts";
import type { Sighting } from "../reconcile/world.ts";
import { fromFleetConfig, type RootDevices } from "../spec/index.ts";
import type { FleetState, Reason } from "../store/record.ts";
import { type Ec2, readPages, tagMap } from "./ec2.ts";
import { isConfigurationCause, meaningOf, safeText } from "./errors.ts";

// An answer repeats each specification's user data, so a page of EC2's choosing could be very large.
const PAGE_SIZE = 200;
const MAX_ROUNDS_BY_ID = 3;

export function readFleets<T>(
  ec2: Ec2,
  ids: readonly string[] | "all",
  convert: (fleet: SpotFleetRequestConfig) => T,
): Promise<T[]> {
  const input: DescribeSpotFleetRequestsRequest =
    ids === "all" ? { MaxResults: PAGE_SIZE } : { SpotFleetRequestIds: [...ids] };
  return readPages(
    (NextToken) => ec2.send(new DescribeSpotFleetRequestsCommand({ ...input, NextToken })),
    (answer) => (answer.SpotFleetRequestConfigs ?? []).map(convert),
  );
}

/** Every fleet in the region. Throws rather than answer with a part. */
export function listFleets(ec2: Ec2): Promise<Sighting[]> {
  return readFleets(ec2, "all", (fleet) => sightingOf(fleet));
}

/** The fleets among `ids` that EC2 knows. */
export async function describeFleets(ec2: Ec2, ids: readonly string[]): Promise<Sighting[]> {
  let remaining = ids;
  for (let round = 0; round < MAX_ROUNDS_BY_ID && remaining.length > 0; round++) {
    try {
      return await readFleets(ec2, remaining, (fleet) => sightingOf(fleet));
    } catch (error) {
      if (meaningOf(error) !== "not-found") throw error;
      // One unknown id fails the whole call. The message usually names it.
      const others = remaining.length === 1 ? [] : remaining.filter((id) => !String(error).includes(id));
      if (others.length === remaining.length) break;
      remaining = others;
    }
  }
  return remaining.length === 0 ? [] : (await listFleets(ec2)).filter((fleet) => remaining.includes(fleet.id));
}

export function sightingOf(fleet: SpotFleetRequestConfig, rootDevices?: RootDevices): Sighting {
  const config = fleet.SpotFleetRequestConfig ?? { IamFleetRole: undefined, TargetCapacity: undefined };
  const tags = tagMap(fleet.Tags);
  const state: FleetState = fleet.SpotFleetRequestState ?? "submitted";
  return {
    id: fleet.SpotFleetRequestId ?? "",
    clientToken: config.ClientToken,
    tags,
    spec: fromFleetConfig(config, { tags, rootDevices }).spec,
    seen: {
      state,
      reportedState: state,
      activity: fleet.ActivityStatus || undefined,
      target: config.TargetCapacity ?? 0,
      onDemandTarget: config.OnDemandTargetCapacity ?? 0,
      fulfilled: config.FulfilledCapacity ?? 0,
      onDemandFulfilled: config.OnDemandFulfilledCapacity ?? 0,
    },
  };
}

/** Why a fleet is not getting its capacity, in EC2's words. Undefined while its history, which lags, says nothing. */
export async function explainFleet(ec2: Ec2, id: string, since: number): Promise<Reason | undefined> {
  const input = { SpotFleetRequestId: id, StartTime: new Date(since), MaxResults: 1000 };
  try {
    const records = await readPages(
      (NextToken) => ec2.send(new DescribeSpotFleetRequestHistoryCommand({ ...input, NextToken })),
      (answer) => (answer.HistoryRecords ?? []).filter(explainsSomething),
    );
    return causeIn(records);
  } catch (error) {
    if (meaningOf(error) === "not-found") return undefined;
    throw error;
  }
}

function explainsSomething(record: HistoryRecord): boolean {
  const { EventSubType = "", EventDescription } = record.EventInformation ?? {};
  if (record.EventType === "error" || record.EventType === "information") return true;
  return record.EventType === "fleetRequestChange" && EventSubType.startsWith("cancelled") && Boolean(EventDescription);
}

/** EC2 follows the real cause with a note that every specification is benched. The cause goes first. */
function causeIn(records: readonly HistoryRecord[]): Reason | undefined {
  const rank = ({ reason }: Reason): number =>
    isConfigurationCause(reason) ? 0 : reason.startsWith("allLaunchSpecs") ? 2 : 1;
  const causes = records
    .toSorted((a, b) => Number(b.Timestamp ?? 0) - Number(a.Timestamp ?? 0))
    .map(({ EventInformation: event }) => ({
      reason: event?.EventSubType ?? "FleetInError",
      message: event?.EventDescription || event?.EventSubType || "",
    }))
    .toSorted((a, b) => rank(a) - rank(b));
  const messages = distinct(causes.map((cause) => cause.message)).slice(0, 3);
  return causes[0] && { reason: causes[0].reason, message: safeText(messages.join(" | ")) };
}
