// States and reasons: Elastic Load Balancing API reference, `TargetHealth`. Any well-formed target group exists.
import type { TargetHealth } from "@aws-sdk/client-elastic-load-balancing-v2";
import type { Input, Output } from "../api.ts";
import { Ec2Error } from "../errors.ts";
import type { InstanceRow } from "../rows.ts";
import type { World } from "../world.ts";

const PORT = 80;
const NOT_REGISTERED: TargetHealth = { State: "unused", Reason: "Target.NotRegistered" };
const REASONS = {
  initial: "Elb.InitialHealthChecking",
  unhealthy: "Target.FailedHealthChecks",
  healthy: undefined,
} as const;

function checkedArn(arn = ""): string {
  if (!/^arn:aws[a-z-]*:elasticloadbalancing:[^:]+:\d{12}:targetgroup\/\S+$/.test(arn)) {
    throw new Ec2Error("ValidationError", `'${arn}' is not a valid target group ARN`);
  }
  return arn;
}

function healthOf(world: World, instance: InstanceRow | undefined, arn: string): TargetHealth {
  const target = instance?.targets.find((each) => each.arn === arn);
  if (!instance || !target) return NOT_REGISTERED;
  const { targetDrainMs, targetHealthyMs } = world.timings;
  if (target.deregisteredAt !== undefined) {
    const drained = world.time >= target.deregisteredAt + targetDrainMs;
    return drained ? NOT_REGISTERED : { State: "draining", Reason: "Target.DeregistrationInProgress" };
  }
  if (instance.state !== "running") return { State: "unused", Reason: "Target.InvalidState" };
  const { targetHealth } = world.dials;
  const usual = world.time >= instance.stateSince + targetHealthyMs ? "healthy" : "initial";
  const State = targetHealth.get(instance.id) ?? targetHealth.get(undefined) ?? usual;
  return { State, Reason: REASONS[State] };
}

export function describeTargetHealth(
  world: World,
  input: Input<"DescribeTargetHealth">,
): Output<"DescribeTargetHealth"> {
  const arn = checkedArn(input.TargetGroupArn);
  const targets = input.Targets ?? world.instances.idsWith("group", arn).map((Id) => ({ Id, Port: PORT }));
  const descriptions = targets.map(({ Id, Port = PORT }) => ({
    Target: { Id, Port },
    HealthCheckPort: String(Port),
    TargetHealth: healthOf(world, world.instances.get(Id), arn),
  }));
  return {
    TargetHealthDescriptions: descriptions.filter((each) => input.Targets || each.TargetHealth !== NOT_REGISTERED),
  };
}

/** The same reference, `DeregisterTargets`: a target that does not exist is no error. */
export function deregisterTargets(world: World, input: Input<"DeregisterTargets">): Output<"DeregisterTargets"> {
  const arn = checkedArn(input.TargetGroupArn);
  if (!input.Targets) throw new Ec2Error("ValidationError", "At least one target must be specified");
  for (const instance of world.instances.getAll(input.Targets.flatMap(({ Id }) => Id ?? []))) {
    const targets = instance.targets.map((target) =>
      target.arn === arn ? { arn, deregisteredAt: target.deregisteredAt ?? world.time } : target,
    );
    world.instances.update(instance, { targets });
  }
  return {};
}
