import type { LaunchSpecification } from "./attributes/launch.ts";
import { isFleetSpec, type Spec } from "./spec.ts";
import type { Fields, RootDevices } from "./table.ts";
import { isBlank, own } from "./values.ts";

/** Respells an `ebs_block_device` on the AMI's root device as the `root_block_device` it amounts to. */
export function withRootDevice(block: Fields, rootDevices: RootDevices): Fields {
  const { ami, ebs_block_device: volumes, root_block_device: root } = block as Partial<LaunchSpecification>;
  if (!volumes || root || !ami) return block;
  const found = volumes.find((volume) => volume.device_name === own(rootDevices, ami) && !volume.snapshot_id);
  if (!found) return block;
  const { device_name: _, ...settings } = found;
  const others = volumes.filter((volume) => volume !== found);
  return {
    ...block,
    root_block_device: isBlank(settings) ? { delete_on_termination: true } : settings,
    ebs_block_device: isBlank(others) ? undefined : others,
  };
}

/** EC2 describes a root disk like any other. This gives a read-back's root disks their own field again. */
export function nameRootDevices(spec: Spec, rootDevices: RootDevices): Fields {
  if (!isFleetSpec(spec)) return withRootDevice(spec, rootDevices);
  return {
    ...spec,
    launch_specification: spec.launch_specification?.map((launch) => withRootDevice(launch, rootDevices)),
  };
}
