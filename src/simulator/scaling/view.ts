// The truth about scaling, for tests.
import type { ScalingView } from "../types.ts";
import { copy } from "../values.ts";
import type { World } from "../world.ts";
import { actionsOf, alarmsOf } from "./alarms.ts";
import { readingOf } from "./metrics.ts";
import { policiesOf } from "./policies.ts";
import { scheduledActionsOf } from "./target.ts";

export function viewScaling(world: World): ScalingView {
  const targets = world.scalableTargets.all().map(({ id, name, fleetId, min, max, suspended, tags }) => ({
    resourceId: id,
    arn: name,
    fleetId,
    min,
    max,
    suspended,
    tags: Object.fromEntries(tags.map(({ Key, Value }) => [Key, Value])),
    policies: policiesOf(world, id).map(({ title, arn, steps, tracking }) => ({
      name: title,
      arn,
      steps,
      tracking,
      alarms: alarmsOf(world, arn).map(({ definition }) => definition.AlarmName),
    })),
    scheduledActions: scheduledActionsOf(world, id).map(({ title, schedule, timezone, bounds }) => ({
      name: title,
      schedule,
      timezone,
      min: bounds.MinCapacity,
      max: bounds.MaxCapacity,
    })),
  }));
  const alarms = world.alarms.all().map((alarm) => ({
    name: alarm.definition.AlarmName,
    state: alarm.state,
    value: readingOf(world, alarm),
    actions: actionsOf(alarm.definition),
    tracking: alarm.owner !== undefined,
    definition: alarm.definition,
  }));
  return copy({ targets, alarms });
}
