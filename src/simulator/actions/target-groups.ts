// States and reasons: Elastic Load Balancing API reference, `TargetHealth`. Any well-formed target group exists.
import type { TargetHealth as Described, TargetDescription } from "@aws-sdk/client-elastic-load-balancing-v2";
import type { Input, Output } from "../api.ts";
import { Ec2Error } from "../errors.ts";
import { healthIn, type TargetHealth } from "../health.ts";
import { deregisterTarget, registerTarget } from "../lifecycle/service.ts";
import type { World } from "../world.ts";

const PORT = 80;
const STATES: Record<TargetHealth, Described> = {
  initial: { State: "initial", Reason: "Elb.InitialHealthChecking" },
  healthy: { State: "healthy" },
  unhealthy: { State: "unhealthy", Reason: "Target.FailedHealthChecks", Description: "Health checks failed" },
  draining: { State: "draining", Reason: "Target.DeregistrationInProgress" },
  unregistered: { State: "unused", Reason: "Target.NotRegistered" },
  "not-running": { State: "unused", Reason: "Target.InvalidState" },
};

function checkedArn(world: World, arn = ""): string {
  if (!/^arn:aws[a-z-]*:elasticloadbalancing:[^:]+:\d{12}:targetgroup\/\S+$/.test(arn)) {
    throw new Ec2Error("ValidationError", `'${arn}' is not a valid target group ARN`);
  }
  if (world.dials.isMissing("target-group", arn)) {
    throw new Ec2Error("TargetGroupNotFoundException", `Target groups '${arn}' not found`);
  }
  return arn;
}

function idsOf(targets: TargetDescription[] | undefined): string[] {
  if (!targets) throw new Ec2Error("ValidationError", "At least one target must be specified");
  return targets.flatMap(({ Id }) => Id ?? []);
}

export function describeTargetHealth(
  world: World,
  input: Input<"DescribeTargetHealth">,
): Output<"DescribeTargetHealth"> {
  const arn = checkedArn(world, input.TargetGroupArn);
  const targets = input.Targets ?? world.instances.idsWith("group", arn).map((Id) => ({ Id, Port: PORT }));
  return {
    TargetHealthDescriptions: targets.map(({ Id, Port = PORT }) => ({
      Target: { Id, Port },
      HealthCheckPort: String(Port),
      TargetHealth: STATES[healthIn(world, world.instances.get(Id), arn)],
    })),
  };
}

/** The same reference, `RegisterTargets`: an instance must be running. */
export function registerTargets(world: World, input: Input<"RegisterTargets">): Output<"RegisterTargets"> {
  const arn = checkedArn(world, input.TargetGroupArn);
  const ids = idsOf(input.Targets);
  const refused = ids.filter((id) => world.instances.get(id)?.state !== "running");
  if (refused.length > 0) {
    const message = `The following targets are not in a running state and cannot be registered: '${refused.join("', '")}'`;
    throw new Ec2Error("InvalidTargetException", message);
  }
  for (const instance of world.instances.getAll(ids)) registerTarget(world, instance, arn);
  return {};
}

/** The same reference, `DeregisterTargets`: a target that does not exist is no error. */
export function deregisterTargets(world: World, input: Input<"DeregisterTargets">): Output<"DeregisterTargets"> {
  const arn = checkedArn(world, input.TargetGroupArn);
  for (const instance of world.instances.getAll(idsOf(input.Targets))) deregisterTarget(world, instance, arn);
  return {};
}

export function describeTargetGroupAttributes(
  world: World,
  input: Input<"DescribeTargetGroupAttributes">,
): Output<"DescribeTargetGroupAttributes"> {
  checkedArn(world, input.TargetGroupArn);
  return {
    Attributes: [
      { Key: "stickiness.enabled", Value: "false" },
      { Key: "deregistration_delay.timeout_seconds", Value: String(Math.ceil(world.timings.targetDrainMs / 1000)) },
    ],
  };
}
