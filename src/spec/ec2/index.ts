import type {
  RequestLaunchTemplateData,
  RequestSpotInstancesRequest,
  SpotFleetRequestConfigData,
  SpotInstanceRequest,
  Tag,
} from "@aws-sdk/client-ec2";
import { type FleetSpec, fleetTable } from "../attributes/fleet.ts";
import { type InstanceSpec, instanceTable } from "../attributes/instance.ts";
import { type OwnedTemplate, ownedTemplateTable } from "../attributes/owned-template.ts";
import { parseBlock } from "../codecs/blocks.ts";
import { Reading } from "../reading.ts";
import type { Ec2Context, Fault, Fields, RootDevices, Table, UserData } from "../table.ts";
import { isBlank, isFields } from "../values.ts";
import { writeFields } from "./fields.ts";

/** The caller adds the client token. Throws if `rootDevices` lacks one of `amisNeedingRootDevice(spec)`. */
export function toFleetConfig(spec: FleetSpec, context: Ec2Context): SpotFleetRequestConfigData {
  return {
    IamFleetRole: spec.iam_fleet_role,
    TargetCapacity: spec.target_capacity,
    ...writeFields(fleetTable, spec, context),
  };
}

/** The members of a modify call for these mutable settings, which have the same names as in a request. */
export function toFleetModification(settings: Fields): Fields {
  // Unlike a request, a modification states a value that is the default too.
  const entries = fleetTable.entries.flatMap(([name, attribute]) =>
    attribute.mutable ? [[name, { ...attribute, sendIf: undefined }] as const] : [],
  );
  // No mutable setting holds disks or user data.
  return writeFields({ ...fleetTable, entries }, settings, { rootDevices: {}, userData: String });
}

export function toInstanceRequest(spec: InstanceSpec, context: Ec2Context): RequestSpotInstancesRequest {
  return { InstanceCount: 1, ...writeFields(instanceTable, spec, context) };
}

export function toTemplateData(template: OwnedTemplate, context: Ec2Context): RequestLaunchTemplateData {
  return writeFields(ownedTemplateTable, template, context);
}

export interface ReadBack<T> {
  spec: T;
  userData: UserData;
  /** What is set at EC2 and is missing from `spec`, by its EC2 path. */
  unsupported: Fault[];
  /** What `spec` holds with a slightly different meaning. Worth showing, but no reason to refuse. */
  notes: Fault[];
}

function readBack<T>(table: Table<T>, source: unknown, rootDevices: RootDevices | undefined): ReadBack<T> {
  const reading = new Reading("ec2", rootDevices);
  const spec = parseBlock(table, source, "", reading) ?? parseBlock(table, {}, "", reading);
  return { spec: spec as T, userData: reading.userData, unsupported: reading.faults, notes: reading.notes };
}

/** Reads a request or an answer. `tags` are the answer's outer `Tags`, or the same as a map. */
export function fromFleetConfig(
  config: SpotFleetRequestConfigData | Fields,
  { tags, rootDevices }: { tags?: readonly Tag[] | Record<string, string>; rootDevices?: RootDevices } = {},
): ReadBack<FleetSpec> {
  const Tags = isFields(tags) ? Object.entries(tags).map(([Key, Value]) => ({ Key, Value })) : tags;
  return readBack(fleetTable, Tags && isFields(config) ? { ...config, Tags } : config, rootDevices);
}

const WEEK_MS = 7 * 24 * 3_600_000;

function millisecondsOf(time: unknown): number {
  return time instanceof Date ? time.getTime() : typeof time === "string" ? Date.parse(time) : Number.NaN;
}

/** Undoes EC2's defaults that are not ours: `one-time`, and the expiry of seven days it gives that type. */
function withOurDefaults(request: Fields): Fields {
  const Type = isBlank(request.Type) ? "one-time" : request.Type;
  const expiry = millisecondsOf(request.ValidUntil);
  const isWeekAfter = (start: unknown): boolean => Math.abs(expiry - millisecondsOf(start) - WEEK_MS) <= 2_000;
  const isDefaultExpiry = Type === "one-time" && isWeekAfter(request.CreateTime);
  return { ...request, Type, ValidUntil: isDefaultExpiry ? undefined : request.ValidUntil };
}

export function fromInstanceRequest(
  request: SpotInstanceRequest | RequestSpotInstancesRequest | Fields,
  { rootDevices }: { rootDevices?: RootDevices } = {},
): ReadBack<InstanceSpec> {
  return readBack(instanceTable, isFields(request) ? withOurDefaults(request) : request, rootDevices);
}
