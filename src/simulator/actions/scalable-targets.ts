// Application Auto Scaling API reference: targets, their tags and their activities.
import type { ScalableTarget } from "@aws-sdk/client-application-auto-scaling";
import type { Input, Output } from "../api.ts";
import { Ec2Error } from "../errors.ts";
import type { Tag } from "../rows.ts";
import { RESOURCE_PREFIX } from "../scaling/names.ts";
import type { ScalableTargetRow } from "../scaling/rows.ts";
import { deregister, enforceBounds } from "../scaling/target.ts";
import { isReserved, mergeTags } from "../tags.ts";
import type { World } from "../world.ts";
import { addressOf, check, checkBounds, checkRoom, findTarget, listScaling, resourceIdOf } from "./scaling-requests.ts";

const MAX_TAGS = 50;
const ROLE_PATH =
  "aws-service-role/ec2.application-autoscaling.amazonaws.com/AWSServiceRoleForApplicationAutoScaling_EC2SpotFleetRequest";

export function registerScalableTarget(
  world: World,
  input: Input<"RegisterScalableTarget">,
): Output<"RegisterScalableTarget"> {
  const id = resourceIdOf(input);
  const fleet = world.writable(world.fleets, id.slice(RESOURCE_PREFIX.length));
  check(fleet, `Spot fleet request doesn't exist: ${id}`);
  check(fleet.config.Type !== "request", `Only a Spot fleet request of type maintain can be scaled: ${id}`);
  const existing = world.scalableTargets.get(id);
  const { MinCapacity: min = existing?.min, MaxCapacity: max = existing?.max, SuspendedState: sent, Tags } = input;
  check(min !== undefined && max !== undefined, "A new scalable target needs a minimum and a maximum capacity");
  checkBounds(min, max);
  check(!(existing && Tags), "The scalable target already exists. To change its tags, use TagResource.");
  const tags = withTags([], Tags);
  if (!existing) checkRoom(world.scalableTargets.size, world.quotas.scalableTargets, "scalable targets");

  const suspended = {
    scaleIn: sent?.DynamicScalingInSuspended ?? existing?.suspended.scaleIn ?? false,
    scaleOut: sent?.DynamicScalingOutSuspended ?? existing?.suspended.scaleOut ?? false,
    scheduled: sent?.ScheduledScalingSuspended ?? existing?.suspended.scheduled ?? false,
  };
  const settings = { min, max, suspended };
  const target =
    existing ??
    world.scalableTargets.insert({
      id,
      createdAt: world.time,
      name: newArn(world),
      fleetId: fleet.id,
      tags,
      ...settings,
    });
  world.scalableTargets.update(target, settings);
  // Even if the call names no bounds, and even while scaling is suspended.
  enforceBounds(world, target);
  world.wake(id);
  return { ScalableTargetARN: target.name };
}

function newArn(world: World): string {
  const id = `0ec2${world.random.uuid().replaceAll("-", "")}`;
  return `arn:aws:application-autoscaling:${world.region}:${world.accountId}:scalable-target/${id}`;
}

export function deregisterScalableTarget(
  world: World,
  input: Input<"DeregisterScalableTarget">,
): Output<"DeregisterScalableTarget"> {
  deregister(world, findTarget(world, input));
  return {};
}

export function describeScalableTargets(
  world: World,
  input: Input<"DescribeScalableTargets">,
): Output<"DescribeScalableTargets"> {
  const names = input.ResourceIds;
  const query = { pageSize: 50, names, nameOf: ({ id }: ScalableTargetRow) => id };
  const { items, NextToken } = listScaling(world, world.scalableTargets, { ...input, ResourceId: names?.[0] }, query);
  return { ScalableTargets: items.map((target) => describeTarget(world, target)), NextToken };
}

function describeTarget(world: World, { id, name, min, max, suspended, createdAt }: ScalableTargetRow): ScalableTarget {
  return {
    ...addressOf(id),
    ScalableTargetARN: name,
    MinCapacity: min,
    MaxCapacity: max,
    // The service-linked role, whichever was sent.
    RoleARN: `arn:aws:iam::${world.accountId}:role/${ROLE_PATH}`,
    CreationTime: new Date(createdAt),
    SuspendedState: {
      DynamicScalingInSuspended: suspended.scaleIn,
      DynamicScalingOutSuspended: suspended.scaleOut,
      ScheduledScalingSuspended: suspended.scheduled,
    },
  };
}

export function describeScalingActivities(
  world: World,
  input: Input<"DescribeScalingActivities">,
): Output<"DescribeScalingActivities"> {
  const names = input.ResourceId ? [input.ResourceId] : undefined;
  const { items, NextToken } = listScaling(world, world.activities, input, {
    pageSize: 50,
    names,
    nameOf: (row) => row.resourceId,
  });
  const ScalingActivities = items.map((activity) => ({
    ...addressOf(activity.resourceId),
    ActivityId: activity.uuid,
    Description: activity.description,
    Cause: activity.cause,
    StartTime: new Date(activity.createdAt),
    EndTime: activity.endedAt === undefined ? undefined : new Date(activity.endedAt),
    StatusCode: activity.status,
    StatusMessage: activity.message,
  }));
  return { ScalingActivities, NextToken };
}

function withTags(current: readonly Tag[], added: Record<string, string> = {}): Tag[] {
  const list = Object.entries(added).map(([Key, Value]) => ({ Key, Value }));
  for (const tag of list) {
    check(
      tag.Key && tag.Key.length <= 128 && tag.Value.length <= 256,
      "A tag's key has 1 to 128 characters, and its value at most 256",
    );
    check(!isReserved(tag), "Tag keys starting with 'aws:' are reserved");
  }
  const tags = mergeTags(current, list);
  if (tags.length > MAX_TAGS) throw new Ec2Error("TooManyTagsException", `A target has at most ${MAX_TAGS} tags.`);
  return tags;
}

function targetAt(
  world: World,
  arn: string | undefined,
  look: (id: string) => ScalableTargetRow | undefined,
): ScalableTargetRow {
  check(arn?.includes(":scalable-target/"), "ResourceARN must be the ARN of a scalable target");
  const [target] = world.scalableTargets.idsWith("name", arn ?? "").map(look);
  if (!target) throw new Ec2Error("ResourceNotFoundException", `The scalable target ${arn} does not exist.`, 404);
  return target;
}

export function listTagsForResource(world: World, input: Input<"ListTagsForResource">): Output<"ListTagsForResource"> {
  const { tags } = targetAt(world, input.ResourceARN, (id) => world.scalableTargets.seen(id));
  return { Tags: Object.fromEntries(tags.map(({ Key, Value }) => [Key, Value])) };
}

export function tagResource(world: World, input: Input<"TagResource">): Output<"TagResource"> {
  const target = targetAt(world, input.ResourceARN, (id) => world.writable(world.scalableTargets, id));
  world.scalableTargets.update(target, { tags: withTags(target.tags, input.Tags) });
  return {};
}

export function untagResource(world: World, input: Input<"UntagResource">): Output<"UntagResource"> {
  const target = targetAt(world, input.ResourceARN, (id) => world.writable(world.scalableTargets, id));
  world.scalableTargets.update(target, { tags: target.tags.filter(({ Key }) => !input.TagKeys?.includes(Key)) });
  return {};
}
