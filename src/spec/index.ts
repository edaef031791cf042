// The spec layer: pure, and driven throughout by the tables in attributes/.
export { changesAsWritten } from "./as-written.ts";
export { MAX_CAPACITY } from "./attributes/common.ts";
export type { FleetSpec } from "./attributes/fleet.ts";
export type { InstanceSpec } from "./attributes/instance.ts";
export type { LaunchSpecification } from "./attributes/launch.ts";
export type { OwnedTemplate } from "./attributes/owned-template.ts";
export { MAX_POLICIES, MAX_SCHEDULES, type ScalingFields } from "./attributes/scaling.ts";
export type { TemplateReference } from "./attributes/templates.ts";
export { durationMs, readDuration, readTime } from "./codecs/time.ts";
export { compactSpec, foldPools, inlineUserData } from "./compact.ts";
export { type Change, diffSpecs, removesReportedDefault } from "./diff.ts";
export {
  fromFleetConfig,
  fromInstanceRequest,
  type ReadBack,
  toFleetConfig,
  toFleetModification,
  toInstanceRequest,
  toTemplateData,
} from "./ec2/index.ts";
export {
  editedInstanceSettings,
  fromInstanceDescription,
  INSTANCE_SETTING_FIELDS,
  type InstanceSettings,
  instanceSettingsOf,
  toInstanceDescription,
  unusualInstanceSettings,
  withInstanceSettings,
} from "./instance-settings.ts";
export { parseSpec, upgradeSpec } from "./parse.ts";
export { type Amount, type Policy, policyOf } from "./policy.ts";
export { nameRootDevices } from "./root-device.ts";
export { isSameAlarm, isSamePolicy } from "./scaling/same.ts";
export { type Schedule, scheduleAt } from "./scaling/schedule.ts";
export {
  type Alarm,
  type Bounds,
  OWN_FLEET,
  type ScalingPolicy,
  type ScalingSetup,
  type ScheduledAction,
} from "./scaling/setup.ts";
export { scalingToSpec } from "./scaling/to-spec.ts";
export {
  type MutableSetting,
  mutableSettingsOf,
  type Settings,
  settingAt,
  settingChanges,
  withSettings,
} from "./settings.ts";
export {
  amisNeedingRootDevice,
  blueprintsOf,
  classicBalancersOf,
  endsExcess,
  hasExpired,
  isFleetSpec,
  launchesOf,
  mapLaunches,
  NAME_PATTERN,
  ownedTemplatesOf,
  type PoolSettings,
  poolsOf,
  type Spec,
  startsAt,
  TABLES,
  targetGroupsOf,
  templateConfigsOf,
  templateReferencesOf,
  unitTypeOf,
  userDataHashes,
} from "./spec.ts";
export {
  type ChangeClass,
  type Fault,
  type Images,
  type Kind,
  nestedTable,
  type ParameterUses,
  type RootDevices,
  type Shape,
  type Table,
  type UserData,
  walkAttributes,
} from "./table.ts";
export { fillUnread, poolOf, type Unread } from "./unread.ts";
export { own, same } from "./values.ts";
