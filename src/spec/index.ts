// The spec layer: pure, and driven throughout by the tables in attributes/.
export type { FleetSpec } from "./attributes/fleet.ts";
export type { LaunchSpecification } from "./attributes/launch.ts";
export type { LaunchTemplateConfig } from "./attributes/templates.ts";
export { durationMs } from "./codecs/time.ts";
export { compactSpec, inlineUserData } from "./compact.ts";
export { type Change, diffSpecs, removesReportedDefault } from "./diff.ts";
export {
  fromFleetConfig,
  fromInstanceRequest,
  type ReadBack,
  toFleetConfig,
  toInstanceRequest,
  toTemplateConfigs,
} from "./ec2/index.ts";
export { parseSpec, upgradeSpec } from "./parse.ts";
export { nameRootDevices } from "./root-device.ts";
export {
  amisNeedingRootDevice,
  isFleetSpec,
  launchesOf,
  NAME_PATTERN,
  type Spec,
  TABLES,
  userDataHashes,
} from "./spec.ts";
export {
  type ChangeClass,
  type Fault,
  type Kind,
  nestedTable,
  type RootDevices,
  type Shape,
  type Table,
  type UserData,
  walkAttributes,
} from "./table.ts";
