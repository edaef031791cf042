// What can be changed on an instance after its launch.
import type { InstanceMetadataOptionsResponse } from "@aws-sdk/client-ec2";
import type { Input, Output } from "../api.ts";
import { Ec2Error, invalidValue, required } from "../errors.ts";
import { checkMetadataOptions, checkMetadataTagKeys } from "../metadata.ts";
import type { InstanceRow } from "../rows.ts";
import type { World } from "../world.ts";
import { refuseId } from "./ids.ts";

const DEFAULTS = {
  HttpTokens: "optional",
  HttpPutResponseHopLimit: 1,
  HttpEndpoint: "enabled",
  HttpProtocolIpv6: "disabled",
  InstanceMetadataTags: "disabled",
} as const;

/** EC2 API reference, `InstanceMetadataOptionsResponse`: a change is `pending` before it is `applied`. */
export function describeMetadataOptions(world: World, instance: InstanceRow): InstanceMetadataOptionsResponse {
  const isPending = instance.state === "pending" || world.time < (instance.metadataAppliedAt ?? 0);
  return { State: isPending ? "pending" : "applied", ...DEFAULTS, ...instance.machine.metadataOptions };
}

/** AWS documents these changes only for a running or a stopped instance, so every other state refuses them. */
function changeable(world: World, id: string | undefined): InstanceRow {
  const InstanceId = required(id, "InstanceId");
  const instance = world.writable(world.instances, InstanceId) ?? refuseId("i", InstanceId);
  if (instance.state === "running" || instance.state === "stopped") return instance;
  throw new Ec2Error(
    "IncorrectInstanceState",
    `The instance '${id}' cannot be modified while it is ${instance.state}.`,
  );
}

export function modifyInstanceMetadataOptions(
  world: World,
  { InstanceId, DryRun, ...sent }: Input<"ModifyInstanceMetadataOptions">,
): Output<"ModifyInstanceMetadataOptions"> {
  const instance = changeable(world, InstanceId);
  checkMetadataOptions(sent);
  const given = Object.entries(sent).filter(([, value]) => value !== undefined);
  const machine = {
    ...instance.machine,
    metadataOptions: { ...instance.machine.metadataOptions, ...Object.fromEntries(given) },
  };
  checkMetadataTagKeys(machine.metadataOptions, instance.tags);
  world.instances.update(instance, { machine, metadataAppliedAt: world.time + world.timings.modifyMs });
  return { InstanceId, InstanceMetadataOptions: describeMetadataOptions(world, instance) };
}

export function modifyInstanceAttribute(
  world: World,
  { InstanceId, DryRun, SourceDestCheck, ...others }: Input<"ModifyInstanceAttribute">,
): Output<"ModifyInstanceAttribute"> {
  const instance = changeable(world, InstanceId);
  const [other] = Object.entries(others).find(([, value]) => value !== undefined) ?? [];
  if (other) throw invalidValue(`The simulator does not modify the attribute ${other}.`);
  if (SourceDestCheck?.Value === undefined)
    throw new Ec2Error("InvalidParameterCombination", "No attributes specified.");
  world.instances.update(instance, { sourceDestCheck: SourceDestCheck.Value });
  return {};
}
