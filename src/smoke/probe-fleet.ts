// A fleet that is driven at EC2 directly. Through the stack, which makes up for either side, no point could be seen.
import {
  type _InstanceType,
  CancelSpotFleetRequestsCommand,
  DescribeSpotFleetRequestsCommand,
  type LaunchTemplateConfig,
  ModifySpotFleetRequestCommand,
  type ModifySpotFleetRequestRequest,
  RequestSpotFleetCommand,
  type SpotFleetRequestConfigData,
} from "@aws-sdk/client-ec2";
import { meaningOf } from "../aws/errors.ts";
import type { Instance } from "../model/observation.ts";
import { type Lab, watch } from "./lab.ts";
import { instancesOf, isOnDemand, TRIAL_TAG } from "./trial.ts";

/** EC2's own figures, and the trial's instances: it has one fleet at a time. */
export interface Reading {
  /** Undefined while EC2 does not show the new fleet. */
  state?: string;
  activity?: string;
  config: Partial<SpotFleetRequestConfigData>;
  spot: Instance[];
  onDemand: Instance[];
}

export interface ProbeFleet {
  id: string;
  /** Gives the last reading, whether or not the awaited one came. */
  until(isAwaited: (reading: Reading) => boolean): Promise<Reading>;
  /** Returns once the fleet is active with the capacity that was asked for. */
  modify(change: Omit<ModifySpotFleetRequestRequest, "SpotFleetRequestId">): Promise<void>;
  /** Returns once no instance is billed. */
  cancel(): Promise<void>;
}

/** The price cap is on the pool, where a modify can lift it. */
export function poolOf(
  { smallType, subnet }: Lab,
  LaunchTemplateId: string,
  SpotPrice?: string,
): LaunchTemplateConfig[] {
  const Overrides = [{ InstanceType: smallType as _InstanceType, SubnetId: subnet, SpotPrice }];
  return [{ LaunchTemplateSpecification: { LaunchTemplateId, Version: "1" }, Overrides }];
}

/** Asks for one Spot instance, and returns once EC2 has taken the fleet up. */
export async function requestFleet(lab: Lab, config: Partial<SpotFleetRequestConfigData>): Promise<ProbeFleet> {
  const { ec2, name, made } = lab;
  lab.signal.throwIfAborted();
  const SpotFleetRequestConfig: SpotFleetRequestConfigData = {
    IamFleetRole: lab.role,
    TargetCapacity: 1,
    ClientToken: `${name}-${made.fleetIds.length}`,
    ValidUntil: lab.expiresAt,
    TerminateInstancesWithExpiration: true,
    TagSpecifications: [{ ResourceType: "spot-fleet-request", Tags: [{ Key: TRIAL_TAG, Value: name }] }],
    ...config,
  };
  const { SpotFleetRequestId: id } = await ec2.send(new RequestSpotFleetCommand({ SpotFleetRequestConfig }));
  if (!id) throw new Error("EC2 answered the request for a fleet without an id.");
  made.fleetIds.push(id);

  const until: ProbeFleet["until"] = (isAwaited) => watch(lab, () => read(lab, id), isAwaited);
  const insist = async (what: string, isAwaited: (reading: Reading) => boolean): Promise<void> => {
    const last = await until(isAwaited);
    if (!isAwaited(last))
      throw new Error(`${id} did not ${what} within --patience. It is ${last.state ?? "not listed"}.`);
  };
  await insist("start", ({ state = "submitted" }) => state !== "submitted");
  return {
    id,
    until,
    async modify(change): Promise<void> {
      await sendModify(lab, { SpotFleetRequestId: id, ...change });
      const { TargetCapacity: target } = change;
      await insist("take a modify", ({ state, config }) => state === "active" && config.TargetCapacity === target);
    },
    async cancel(): Promise<void> {
      // A refusal, as of a fleet that has ended by itself, shows in the next read.
      await ec2.send(new CancelSpotFleetRequestsCommand({ SpotFleetRequestIds: [id], TerminateInstances: true }));
      await insist(
        "end",
        ({ state = "", spot, onDemand }) => /^(cancelled|failed)/.test(state) && spot.length + onDemand.length === 0,
      );
    },
  };
}

/** A stale read can show a fleet as active while it is still busy with the last modify. */
async function sendModify(lab: Lab, request: ModifySpotFleetRequestRequest): Promise<void> {
  const send = async (): Promise<unknown> => {
    try {
      await lab.ec2.send(new ModifySpotFleetRequestCommand(request));
      return undefined;
    } catch (error) {
      if (meaningOf(error) === "busy") return error;
      throw error;
    }
  };
  const refusal = await watch(lab, send, (error) => error === undefined);
  if (refusal) throw refusal;
}

async function read(lab: Lab, id: string): Promise<Reading> {
  const instances = await instancesOf(lab);
  const markets = { spot: instances.filter((one) => !isOnDemand(one)), onDemand: instances.filter(isOnDemand) };
  try {
    const answer = await lab.ec2.send(new DescribeSpotFleetRequestsCommand({ SpotFleetRequestIds: [id] }));
    const [fleet] = answer.SpotFleetRequestConfigs ?? [];
    const config = fleet?.SpotFleetRequestConfig ?? {};
    return { state: fleet?.SpotFleetRequestState, activity: fleet?.ActivityStatus, config, ...markets };
  } catch (error) {
    if (meaningOf(error) === "not-found") return { config: {}, ...markets };
    throw error;
  }
}
