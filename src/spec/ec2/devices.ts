// Three attributes share EC2's one list of block device mappings.
import type { Reading } from "../reading.ts";
import type { Fields, Mapping } from "../table.ts";
import { isBlank, isFields, join, members, own } from "../values.ts";
import { getAt, readValue } from "./fields.ts";

const path = "BlockDeviceMappings";

type Role = "root" | "ebs" | "ephemeral" | "suppressed";

function roleOf(mapping: unknown, rootName: string | undefined): Role {
  if (!isFields(mapping) || isBlank(mapping)) return "ebs";
  if (!isBlank(mapping.VirtualName)) return "ephemeral";
  if (isBlank(mapping.Ebs) && (!isFields(mapping.Ebs) || mapping.NoDevice !== undefined)) return "suppressed";
  // root_block_device has no snapshot_id, so a root volume with one stays an ebs_block_device.
  const isRoot = rootName !== undefined && mapping.DeviceName === rootName;
  return isRoot && isBlank(getAt(mapping, "Ebs.SnapshotId")) ? "root" : "ebs";
}

/** The list with every other role blanked out, so that indices in paths stay those of EC2's list. */
function withRole(role: Role, source: Fields, reading: Reading): unknown[] {
  const rootName = typeof source.ImageId === "string" ? own(reading.rootDevices, source.ImageId) : undefined;
  return members(source[path], path).map(([mapping]) => (roleOf(mapping, rootName) === role ? mapping : null));
}

function append(target: Fields, mappings: Fields[]): void {
  target[path] = [...((target[path] as Fields[] | undefined) ?? []), ...mappings];
}

export const rootDevice: Mapping = {
  path,
  write(mapping: Fields, target, launch, { rootDevices }): void {
    const DeviceName = own(rootDevices, String(launch.ami));
    if (!DeviceName) throw new Error(`root_block_device needs the name of the root device of ${launch.ami}`);
    append(target, [{ DeviceName, ...mapping }]);
  },
  read(source, at, reading, codec): unknown {
    const [first, ...repeats] = members(withRole("root", source, reading), join(at, path)).filter(([each]) => each);
    for (const [, repeat] of repeats) reading.fault(repeat, "maps the root device a second time");
    return first && readValue(codec, first[0], first[1], reading);
  },
};

export const ebsDevices: Mapping = {
  path,
  write: (mappings: Fields[], target) => append(target, mappings),
  read(source, at, reading, codec): unknown {
    for (const [mapping, each] of members(withRole("suppressed", source, reading), join(at, path))) {
      if (!isFields(mapping)) continue;
      if (mapping.NoDevice === undefined) reading.fault(each, "has neither Ebs nor VirtualName");
      else reading.fault(`${each}.NoDevice`, "a spec cannot suppress a device of the AMI; use a launch template");
    }
    return readValue(codec, withRole("ebs", source, reading), join(at, path), reading);
  },
};

export const ephemeralDevices: Mapping = {
  path,
  write: (mappings: Fields[], target) => append(target, mappings),
  read: (source, at, reading, codec) =>
    readValue(codec, withRole("ephemeral", source, reading), join(at, path), reading),
};
