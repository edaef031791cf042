// What moves a steered fleet during the storm: load, people who scale it, and others who touch its scaling.
import { Ec2Error } from "../../src/simulator/errors.ts";
import type { Input, Undo } from "../../src/simulator/index.ts";
import { MINUTE, SECOND } from "./clock.ts";
import type { Dice } from "./dice.ts";
import { type Holding, hasTheirs } from "./ledger.ts";
import type { Shape } from "./specs.ts";
import { BOUNDS } from "./steering.ts";
import { send } from "./users.ts";
import type { World } from "./world.ts";

const THEIR_ALARM = "their-alarm";
const LONGEST_OVERRIDE_MS: number = 4 * MINUTE;
const MOST_MOVES = 8;

/** `requests` gets those that people send. */
export function startDemand(world: World, dice: Dice, shape: Shape, requests: Promise<void>[]): Undo {
  const { control } = world.platform.simulator;
  const { scaler, overrides } = shape.steering ?? {};
  const name = shape.resource.slice("fleet/".length);
  const scale = (label: string, body: { total?: number; durationMs?: number }): void =>
    void requests.push(send(world, shape, label, { verb: "scale", ...body }));

  function move(): void {
    const holding = world.ledger.of(shape.resource).findLast(({ live, hasServed }) => live && hasServed);
    const kind = dice.weighted({
      scale: overrides ? 3 : 0,
      clear: overrides ? 2 : 0,
      load: scaler === "declared" ? 2 : 0,
      metric: scaler ? 4 : 0,
      damage: scaler === "declared" ? 1 : 0,
      attach: scaler === "theirs" && !world.ledger.of(shape.resource).some(hasTheirs) ? 20 : 0,
      nothing: 1,
    });
    if (kind === "scale") {
      const durationMs = dice.chance(0.5) ? dice.between(60, LONGEST_OVERRIDE_MS / SECOND) * SECOND : undefined;
      scale("scale", { total: dice.between(0, BOUNDS.max + 1), durationMs });
    }
    if (kind === "clear") scale("clear an override", {});
    if (kind === "load") {
      const load = dice.between(0, 4);
      control.setLoad(name, load);
      world.timeline.fault("load changes", `to ${load}`);
    }
    if (kind === "metric") {
      const firing = dice.pick(["up", "up", "down", "neither"]);
      for (const metric of ["up", "down"]) control.setMetric("App", metric, metric === firing ? 5 : 0);
      world.timeline.fault("a step policy's metric moves", firing);
    }
    if (kind === "damage" && holding) world.timeline.fault("scaling damaged", damage(world, dice, holding));
    if (kind === "attach" && holding) world.timeline.fault("scaling attached", attach(world, holding));
  }

  let moves = 0;
  let timer = setTimeout(
    function again(): void {
      if (++moves < MOST_MOVES) timer = setTimeout(again, dice.span(200, 90 * SECOND));
      try {
        move();
      } catch (error) {
        // As for a fleet that has no scalable target yet.
        if (!(error instanceof Ec2Error)) throw error;
      }
    },
    dice.span(SECOND, 60 * SECOND),
  );
  return () => {
    clearTimeout(timer);
    // With no data, no policy acts.
    control.setLoad(name, null);
    for (const metric of ["up", "down"]) control.setMetric("App", metric, 0);
  };
}

function targetOf(id: string): Input<"DeregisterScalableTarget"> {
  return {
    ServiceNamespace: "ec2",
    ScalableDimension: "ec2:spot-fleet-request:TargetCapacity",
    ResourceId: `spot-fleet-request/${id}`,
  };
}

function damage({ platform: { simulator } }: World, dice: Dice, { id, meddled }: Holding): string {
  const how = dice.pick(["deregistered", "policy deleted", "suspended"] as const);
  if (!simulator.control.scaling().targets.some(({ fleetId }) => fleetId === id)) return `${id} has none`;
  if (how === "deregistered") simulator.call("DeregisterScalableTarget", targetOf(id));
  if (how === "policy deleted") simulator.call("DeleteScalingPolicy", { ...targetOf(id), PolicyName: "up" });
  if (how === "suspended")
    simulator.call("RegisterScalableTarget", { ...targetOf(id), SuspendedState: { DynamicScalingOutSuspended: true } });
  meddled.add("scaling");
  return `${id} ${how}`;
}

function attach({ platform: { simulator }, climate }: World, holding: Holding): string {
  const { id } = holding;
  simulator.call("RegisterScalableTarget", { ...targetOf(id), MinCapacity: BOUNDS.min, MaxCapacity: BOUNDS.max });
  // Their tool waits for the target to show, and so never stops half-way.
  simulator.control.setBehaviour({ lagHidesFromWrites: false });
  const { PolicyARN = "" } = simulator.call("PutScalingPolicy", {
    ...targetOf(id),
    PolicyName: "up",
    PolicyType: "StepScaling",
    StepScalingPolicyConfiguration: {
      AdjustmentType: "ChangeInCapacity",
      StepAdjustments: [{ MetricIntervalLowerBound: 0, ScalingAdjustment: 2 }],
    },
  });
  simulator.call("PutMetricAlarm", {
    AlarmName: `${THEIR_ALARM}-${id.slice(4, 12)}`,
    Namespace: "App",
    MetricName: "up",
    Statistic: "Average",
    Period: 60,
    EvaluationPeriods: 1,
    Threshold: 1,
    ComparisonOperator: "GreaterThanThreshold",
    AlarmActions: [PolicyARN],
  });
  simulator.control.setBehaviour({ lagHidesFromWrites: climate.behaviour.lagHidesFromWrites });
  holding.scalingAttachedAt = Date.now();
  return id;
}
