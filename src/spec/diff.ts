import { launchTable } from "./attributes/launch.ts";
import { REPORTED_WHEN_UNSET } from "./attributes/requirements.ts";
import { pairMembers } from "./pairing.ts";
import { withRootDevice } from "./root-device.ts";
import { isFleetSpec, type Spec, tableOf } from "./spec.ts";
import type { Attribute, ChangeClass, Fields, RootDevices, Table } from "./table.ts";
import { isBlank, join, own, same, stableJson } from "./values.ts";

export interface Change {
  path: string;
  /** Null when absent. */
  from: unknown;
  to: unknown;
  forces_replacement: boolean;
  /** The attribute's class, or `replace` where this fleet cannot take the change in place. */
  class: ChangeClass;
}

interface Walk {
  changes: Change[];
  rootDevices: RootDevices;
  canModify: boolean;
  /** Overrides the class of everything below. */
  imposed?: ChangeClass;
}

/** Keeps the user's spelling of the root volume in paths, unless the spelling is what differs. */
function alignRootDevices(from: Fields, to: Fields, rootDevices: RootDevices): [Fields, Fields] {
  const [before, after] = [withRootDevice(from, rootDevices), withRootDevice(to, rootDevices)];
  const sameDisks =
    same(before.root_block_device, after.root_block_device) && same(before.ebs_block_device, after.ebs_block_device);
  return sameDisks || from.root_block_device || to.root_block_device ? [before, after] : [from, to];
}

function record(path: string, from: unknown, to: unknown, changeClass: ChangeClass, walk: Walk): void {
  if (same(from, to)) return;
  walk.changes.push({
    path,
    from: from ?? null,
    to: to ?? null,
    forces_replacement: changeClass === "replace",
    class: changeClass,
  });
}

function diffMembers(
  table: Table,
  from: Fields[],
  to: Fields[],
  path: string,
  setClass: ChangeClass,
  walk: Walk,
): void {
  // Volume tags are no part of a launch's identity, or swapping them between two pools could read as a replacement.
  const identity = (member: Fields): string =>
    stableJson(
      table === launchTable ? { ...withRootDevice(member, walk.rootDevices), volume_tags: undefined } : member,
    );
  for (const [before, after] of pairMembers(from, to, identity)) {
    const at = `${path}[${(after ?? before)?.index}]`;
    diffBlock(table, before?.value, after?.value, at, before && after ? walk : { ...walk, imposed: setClass });
  }
}

function diffAttribute(attribute: Attribute, from: unknown, to: unknown, path: string, outer: Walk): void {
  const walk: Walk = attribute.mutable && !outer.canModify ? { ...outer, imposed: "replace" } : outer;
  const changeClass = walk.imposed ?? attribute.class;
  const { shape } = attribute.codec;
  if (shape.type === "block") {
    diffBlock(shape.table, from as Fields | undefined, to as Fields | undefined, path, walk);
  } else if (shape.type === "blocks") {
    // EC2 can edit a fleet's templates, but cannot give it its first or take its last.
    const isSwitch = attribute.mutable && (from === undefined || to === undefined);
    const inner: Walk = isSwitch ? { ...walk, imposed: "replace" } : walk;
    diffMembers(
      shape.table,
      (from ?? []) as Fields[],
      (to ?? []) as Fields[],
      path,
      inner.imposed ?? changeClass,
      inner,
    );
  } else if (shape.type === "tags") {
    const [before, after] = [(from ?? {}) as Fields, (to ?? {}) as Fields];
    for (const key of [...new Set([...Object.keys(before), ...Object.keys(after)])].sort()) {
      record(`${path}.${key}`, own(before, key), own(after, key), changeClass, walk);
    }
  } else {
    const show = (value: unknown): unknown => (attribute.shown && value ? `${attribute.shown.prefix}${value}` : value);
    record(path, show(from), show(to), changeClass, walk);
  }
}

function diffBlock(table: Table, from: Fields | undefined, to: Fields | undefined, path: string, walk: Walk): void {
  // An override that sets nothing has no leaf to name, yet it is a pool.
  if (isBlank(from) && isBlank(to)) record(path, from, to, walk.imposed ?? "in-place", walk);
  const [before, after] = from && to ? alignRootDevices(from, to, walk.rootDevices) : [from, to];
  for (const [name, attribute] of table.entries) {
    const [old, next] = [before?.[name], after?.[name]];
    if (same(old, next)) continue;
    // A new block lists only what it sets beyond the defaults, unless the value is all there is to it.
    const isImplied =
      !(before && after) && same(old ?? next, attribute.default) && Object.keys(before ?? after ?? {}).length > 1;
    if (!isImplied) diffAttribute(attribute, old, next, join(path, attribute.shown?.name ?? name), walk);
  }
}

/**
 * Every leaf that differs between two canonical specs of one kind. Indices are positions in `to`, or in `from` for a
 * member that was removed. `ignore_changes` is not applied here. With no `from`, lists what a create sets.
 */
export function diffSpecs(from: Spec | undefined, to: Spec, options: { rootDevices?: RootDevices } = {}): Change[] {
  const canModify = ![from, to].some((spec) => spec && isFleetSpec(spec) && spec.fleet_type === "request");
  const walk: Walk = { changes: [], rootDevices: options.rootDevices ?? {}, canModify };
  diffBlock(tableOf(to), from, to, "", walk);
  return from ? walk.changes : walk.changes.map((change) => ({ ...change, forces_replacement: false }));
}

/** Whether a change from a spec that was read from EC2 only takes away a value that EC2 may have filled in. */
export function removesReportedDefault({ path, from, to }: Change): boolean {
  const isReported = ([name, value]: [string, number]): boolean =>
    from === value && path.endsWith(`.instance_requirements.${name}`);
  return to === null && Object.entries(REPORTED_WHEN_UNSET).some(isReported);
}
