import type { World } from "../world.ts";

export const NAMESPACE = "ec2";
export const DIMENSION = "ec2:spot-fleet-request:TargetCapacity";
export const RESOURCE_PREFIX = "spot-fleet-request/";

export function alarmKey(name: string): string {
  return `alarm/${name}`;
}

export function alarmArn(world: World, name: string): string {
  return `arn:aws:cloudwatch:${world.region}:${world.accountId}:alarm:${name}`;
}

export function newPartArn(world: World, kind: "policy" | "action", resourceId: string, name: string): string {
  const [type, label] =
    kind === "policy" ? ["scalingPolicy", "policyName"] : ["scheduledAction", "scheduledActionName"];
  const resource = `resource/${NAMESPACE}/${resourceId}`;
  return `arn:aws:autoscaling:${world.region}:${world.accountId}:${type}:${world.random.uuid()}:${resource}:${label}/${name}`;
}

/** The scalable target that an alarm's action is aimed at, if it is a scaling policy. */
export function resourceIdIn(actionArn: string): string | undefined {
  return /:resource\/ec2\/([^:]+):policyName\//.exec(actionArn)?.[1];
}

/** `targetgroup/NAME/ID`, from a target group's ARN or a resource label. CloudWatch knows the group by it. */
export function groupLabelIn(text: string): string | undefined {
  return /targetgroup\/[^/]+\/[^/]+$/.exec(text)?.[0];
}
