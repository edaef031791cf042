import {
  DescribeSpotFleetRequestsCommand,
  type DescribeSpotFleetRequestsRequest,
  type SpotFleetRequestConfig,
} from "@aws-sdk/client-ec2";
import { type Ec2, readPages, tagMap } from "../../aws/ec2.ts";
import { meaningOf } from "../../aws/errors.ts";
import { describeCrashes } from "../../aws/instances.ts";
import { idsTagged } from "../../aws/tags.ts";
import type { Adoptee, Reader } from "../../model/backend.ts";
import type { Observation } from "../../model/observation.ts";
import { NAME_TAG } from "../../model/tags.ts";
import { fromFleetConfig } from "../../spec/index.ts";
import { type Counted, weightsOf, withWholeCounts } from "./fulfilled.ts";
import { explainFleet, hasHistory, runOfFleet } from "./history.ts";
import { allInstances, instancesOfFleets } from "./instances.ts";
import { FLEET_TAG } from "./traits.ts";

// An answer repeats each specification's user data, so a page of EC2's choosing could be very large.
const PAGE_SIZE = 200;
const MAX_ROUNDS_BY_ID = 3;

export function spotFleetReader(ec2: Ec2): Reader {
  // The scan asks for fleets before it asks for instances, which tells it the few that may have instances with no tag.
  // A listing that fails is reported to whoever asked for it.
  let withOnDemand: Promise<string[]> = Promise.resolve([]);
  return {
    // Half of EC2's refill and well under half of its burst: the rest is for the scan and the account's other tools.
    budget: { perSecond: 1.5, burst: 20 },
    describe: (ids) => describe(ec2, ids),
    list(): Promise<Observation[]> {
      const listed = observe(ec2, "all");
      withOnDemand = listed.then(idsWithOnDemand, () => []);
      return listed;
    },
    // A listing has every fleet in the region.
    describeUnlisted: async () => [],
    explain: (id, since) => explainFleet(ec2, id, since),
    crashes: (id) => describeCrashes(ec2, { Name: `tag:${FLEET_TAG}`, Values: [id] }),
    runOf: (observation) => runOfFleet(ec2, observation),
    remembers: (id) => hasHistory(ec2, id),
    taggedAs: (name) => idsTagged(ec2, "spot-fleet-request", NAME_TAG, name),
    instances: (ids) => (ids === "all" ? allInstances(ec2, withOnDemand) : instancesOfFleets(ec2, ids)),
    adopt: (id) => adopt(ec2, id),
  };
}

function idsWithOnDemand(listed: readonly Observation[]): string[] {
  return listed.filter(({ observed }) => observed.onDemandFulfilled > 0).map(({ id }) => id);
}

function readFleets<T>(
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

async function observe(ec2: Ec2, ids: readonly string[] | "all"): Promise<Observation[]> {
  return withWholeCounts(ec2, await readFleets(ec2, ids, countedOf));
}

async function describe(ec2: Ec2, ids: readonly string[]): Promise<Observation[]> {
  let remaining = ids;
  for (let round = 0; round < MAX_ROUNDS_BY_ID && remaining.length > 0; round++) {
    try {
      return await observe(ec2, remaining);
    } catch (error) {
      if (meaningOf(error) !== "not-found") throw error;
      // One unknown id fails the whole call. The message usually names it.
      const others = remaining.length === 1 ? [] : remaining.filter((id) => !String(error).includes(id));
      if (others.length === remaining.length) break;
      remaining = others;
    }
  }
  if (remaining.length === 0) return [];
  return (await observe(ec2, "all")).filter(({ id }) => remaining.includes(id));
}

async function adopt(ec2: Ec2, id: string): Promise<Adoptee | undefined> {
  const fleet = (await readFleets(ec2, [id], (one) => one)).find((one) => one.SpotFleetRequestId === id);
  if (!fleet) return undefined;
  const { SpotFleetRequestConfig: config = {}, Tags: tags = [] } = fleet;
  const [observation = observationOf(fleet)] = await withWholeCounts(ec2, [countedOf(fleet)]);
  return {
    observation,
    readBack: (rootDevices) => fromFleetConfig(config, { tags, rootDevices }),
    hidesUserData: false,
  };
}

function countedOf(fleet: SpotFleetRequestConfig): Counted {
  return { observation: observationOf(fleet), weights: weightsOf(fleet.SpotFleetRequestConfig) };
}

function observationOf(fleet: SpotFleetRequestConfig): Observation {
  const config = fleet.SpotFleetRequestConfig ?? { IamFleetRole: undefined, TargetCapacity: undefined };
  const tags = tagMap(fleet.Tags);
  const state = fleet.SpotFleetRequestState ?? "submitted";
  return {
    id: fleet.SpotFleetRequestId ?? "",
    clientToken: config.ClientToken,
    createdAt: fleet.CreateTime?.getTime(),
    tags,
    spec: fromFleetConfig(config, { tags }).spec,
    observed: {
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
