import type { _InstanceType, InstanceState as DescribedState, Instance, StateReason } from "@aws-sdk/client-ec2";
import type { Input, Output } from "../api.ts";
import { imageOf, VPC_ID } from "../catalogue.ts";
import { invalidValue, required } from "../errors.ts";
import { terminateInstance } from "../lifecycle/instance.ts";
import { groupNameOf } from "../pools.ts";
import type { InstanceRow } from "../rows.ts";
import { describeTagList, isReserved } from "../tags.ts";
import type { InstanceState } from "../types.ts";
import type { World } from "../world.ts";
import { profileArn } from "./fleet-echo.ts";
import { refuseId } from "./ids.ts";
import { describeMetadataOptions } from "./instance-settings.ts";
import { checkPageSize, type FilterTable, type Listing, listRows } from "./listing.ts";

const STATE_CODES: Record<InstanceState, number> = {
  pending: 0,
  running: 16,
  "shutting-down": 32,
  terminated: 48,
  stopping: 64,
  stopped: 80,
};

const FILTERS: FilterTable<InstanceRow> = {
  "instance-id": (instance) => instance.id,
  "instance-state-name": (instance) => instance.state,
  "instance-state-code": (instance) => String(STATE_CODES[instance.state]),
  "state-reason-code": (instance) => describeReason(instance)?.Code,
  "instance-lifecycle": (instance) => (instance.lifecycle === "spot" ? "spot" : undefined),
  "spot-instance-request-id": (instance) => instance.spotRequestId,
  "instance-type": ({ machine }) => machine.instanceType,
  "image-id": ({ machine }) => machine.imageId,
  "availability-zone": ({ machine }) => machine.zone,
  "subnet-id": ({ machine }) => machine.subnetId,
  "instance.group-id": ({ machine }) => machine.groupIds,
  "vpc-id": () => VPC_ID,
};

export function describeInstances(world: World, input: Input<"DescribeInstances">): Output<"DescribeInstances"> {
  checkPageSize(input, 5, 1000);
  const lagMs = world.behaviour.automaticTagLagMs;
  const listing: Listing<InstanceRow> = {
    table: world.instances,
    filters: FILTERS,
    shortcuts: { "instance-id": (id) => [id] },
    onUnknown: (id) => refuseId("i", id),
    disguise: (row) =>
      lagMs > 0 && row.createdAt + lagMs > world.time
        ? { ...row, tags: row.tags.filter((tag) => !isReserved(tag)) }
        : row,
  };
  const { items, NextToken } = listRows(world, listing, input.InstanceIds, input);
  return {
    Reservations: items.map((instance) => ({
      ReservationId: instance.id.replace("i-", "r-"),
      OwnerId: world.accountId,
      Instances: [describeInstance(world, instance)],
    })),
    NextToken,
  };
}

export function describeState(state: InstanceState): DescribedState {
  return { Code: STATE_CODES[state], Name: state };
}

/** Codes: EC2 API reference, `StateReason`. */
function describeReason({ state, endedBy, fails, lifecycle }: InstanceRow): StateReason | undefined {
  const reason = (Code: string, text: string): StateReason => ({ Code, Message: `${Code}: ${text}` });
  if (state === "stopping" || state === "stopped")
    return reason("Server.SpotInstanceShutdown", "Spot instance shutdown");
  if (!endedBy) return undefined;
  if (endedBy === "crash") {
    return fails === "launch"
      ? reason("Client.InternalError", "Client error on launch")
      : reason("Client.InstanceInitiatedShutdown", "Instance initiated shutdown");
  }
  return endedBy === "terminate" || endedBy === "cancel" || lifecycle === "on-demand"
    ? reason("Client.UserInitiatedShutdown", "User initiated shutdown")
    : reason("Server.SpotInstanceTermination", "Spot instance termination");
}

function describeInstance(world: World, instance: InstanceRow): Instance {
  const { machine } = instance;
  const image = imageOf(world, machine.imageId);
  const profile = machine.profile?.Arn || (machine.profile?.Name && profileArn(world, machine.profile.Name));
  return {
    InstanceId: instance.id,
    ImageId: machine.imageId,
    InstanceType: machine.instanceType as _InstanceType,
    State: describeState(instance.state),
    StateReason: describeReason(instance),
    LaunchTime: new Date(instance.createdAt),
    // An On-Demand instance has no lifecycle at all.
    InstanceLifecycle: instance.lifecycle === "spot" ? "spot" : undefined,
    SpotInstanceRequestId: instance.spotRequestId,
    Placement: { AvailabilityZone: machine.zone, Tenancy: "default" },
    KeyName: machine.keyName,
    IamInstanceProfile: profile ? { Arn: profile } : undefined,
    Monitoring: { State: machine.monitoring ? "enabled" : "disabled" },
    EbsOptimized: machine.ebsOptimized,
    MetadataOptions: describeMetadataOptions(world, instance),
    RootDeviceType: image.instanceStore ? "instance-store" : "ebs",
    RootDeviceName: image.instanceStore ? undefined : image.rootDeviceName,
    BlockDeviceMappings: world.volumes.getAll(instance.volumeIds).map((volume) => ({
      DeviceName: volume.deviceName,
      Ebs: {
        VolumeId: volume.id,
        Status: "attached",
        AttachTime: new Date(volume.createdAt),
        DeleteOnTermination: volume.deleteOnTermination,
      },
    })),
    Tags: describeTagList(instance.tags),
    ...(instance.state === "terminated" ? { SecurityGroups: [], NetworkInterfaces: [] } : describeNetwork(instance)),
  };
}

function describeNetwork({ id, machine, privateIp, publicIp, state, sourceDestCheck = true }: InstanceRow): Instance {
  const groups = machine.groupIds.map((GroupId) => ({
    GroupId,
    GroupName: groupNameOf(GroupId),
  }));
  const PublicIp = state === "stopped" ? undefined : publicIp;
  const place = {
    SubnetId: machine.subnetId,
    VpcId: VPC_ID,
    PrivateIpAddress: privateIp,
    SourceDestCheck: sourceDestCheck,
  };
  return {
    ...place,
    PrivateDnsName: `ip-${privateIp.replaceAll(".", "-")}.ec2.internal`,
    PublicIpAddress: PublicIp,
    SecurityGroups: groups,
    NetworkInterfaces: [
      {
        ...place,
        NetworkInterfaceId: id.replace("i-", "eni-"),
        Groups: groups,
        Attachment: { DeviceIndex: 0, Status: "attached" },
        Association: PublicIp ? { PublicIp } : undefined,
      },
    ],
  };
}

export function describeInstanceAttribute(
  world: World,
  input: Input<"DescribeInstanceAttribute">,
): Output<"DescribeInstanceAttribute"> {
  const InstanceId = required(input.InstanceId, "InstanceId");
  const { machine, sourceDestCheck = true } = world.instances.seen(InstanceId) ?? refuseId("i", InstanceId);
  switch (required(input.Attribute, "Attribute")) {
    case "userData":
      return { InstanceId, UserData: { Value: machine.userData } };
    case "instanceType":
      return { InstanceId, InstanceType: { Value: machine.instanceType } };
    case "sourceDestCheck":
      return { InstanceId, SourceDestCheck: { Value: sourceDestCheck } };
    case "groupSet":
      return { InstanceId, Groups: machine.groupIds.map((GroupId) => ({ GroupId })) };
    default:
      throw invalidValue(`The simulator does not describe the attribute ${input.Attribute}.`);
  }
}

export function terminateInstances(world: World, input: Input<"TerminateInstances">): Output<"TerminateInstances"> {
  const ids = required(input.InstanceIds, "InstanceId");
  if (ids.length > 1000) throw invalidValue("At most 1000 instances can be terminated at once.");
  const instances = ids.map((id) => world.writable(world.instances, id) ?? refuseId("i", id));
  return {
    TerminatingInstances: instances.map((instance) => {
      const PreviousState = describeState(instance.state);
      terminateInstance(world, instance, "terminate");
      return { InstanceId: instance.id, PreviousState, CurrentState: describeState(instance.state) };
    }),
  };
}
