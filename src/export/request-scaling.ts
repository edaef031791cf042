// A fleet's Application Auto Scaling. What exists is imported; schedules, which spotkeeper ran itself, are new.
import { isOurAlarm } from "../model/scaling.ts";
import { type FleetSpec, policyOf, type ScalingPolicy, type ScheduledAction } from "../spec/index.ts";
import type { Fields } from "../spec/table.ts";
import { toAwsCrons } from "./cron.ts";
import { attributeOf, Block, type Body, block, type Declaration, Expression, labeller } from "./hcl.ts";
import { lifecycle } from "./lifecycle.ts";
import { alarmBody, boundTo, policyBody } from "./policies.ts";
import type { Rendered, Source } from "./source.ts";

const DIMENSION = "ec2:spot-fleet-request:TargetCapacity";

interface Scope {
  label(name: string): string;
  fleetId: Expression;
  /** The target's import id, which those of its parts start with. */
  targetId: string;
  /** The arguments that name the target. */
  onTarget: Body;
}

export function requestScaling(source: Source, spec: FleetSpec, fleet: Declaration): Rendered {
  const { scaling, id } = source;
  const { schedules } = policyOf(spec);
  if (!scaling && schedules.length === 0) return { declarations: [], losses: [], notes: [] };
  const target = { type: "aws_appautoscaling_target", label: fleet.label };
  const unique = labeller();
  const scope: Scope = {
    label: (name) => unique(`${fleet.label}_${name}`),
    fleetId: attributeOf(fleet, "id"),
    targetId: `ec2/spot-fleet-request/${id}/${DIMENSION}`,
    onTarget: Object.fromEntries(
      ["service_namespace", "resource_id", "scalable_dimension"].map((name) => [name, attributeOf(target, name)]),
    ),
  };
  const { policies = [], actions = [] } = scaling ?? {};
  const theirs = policies.flatMap(({ alarms }) => alarms.map(({ name }) => name)).filter((name) => !isOurAlarm(name));
  const unsayable = schedules.filter(({ cron }) => toAwsCrons(cron).length === 0);
  return {
    declarations: [
      { ...target, importId: scaling ? scope.targetId : undefined, body: targetBody(source, spec, scope) },
      ...policies.flatMap((policy) => policyWithAlarms(policy, scope)),
      ...actions.map((action) => existingAction(action, scope)),
      ...newActions(spec, scope),
    ],
    losses: unsayable.map(({ cron }) => ({
      path: "schedules[].cron",
      reason: `A scheduled action cannot ask for both a day and a weekday, so "${cron}" is left out.`,
    })),
    notes: [
      schedules.length > 0 &&
        "Its schedules become new scheduled actions. Unlike a schedule, an action does not make up for a time that it missed, so export, release and apply between two of them.",
      theirs.length > 0 && `These alarms fire its policies, and are left to whoever made them: ${theirs.join(", ")}.`,
    ].filter((note) => typeof note === "string"),
  };
}

function targetBody({ scaling }: Source, spec: FleetSpec, { fleetId }: Scope): Body {
  const { min = spec.target_capacity, max = spec.target_capacity, suspended, actions = [], tags } = scaling ?? {};
  const isScheduled = actions.length > 0 || spec.schedules !== undefined;
  return {
    service_namespace: "ec2",
    resource_id: new Expression(`"spot-fleet-request/\${${fleetId.source}}"`),
    scalable_dimension: DIMENSION,
    min_capacity: min,
    max_capacity: max,
    tags,
    suspended_state: block({
      dynamic_scaling_in_suspended: suspended?.scaleIn || undefined,
      dynamic_scaling_out_suspended: suspended?.scaleOut || undefined,
      scheduled_scaling_suspended: suspended?.scheduled || undefined,
    }),
    lifecycle: lifecycle({ "the scheduled actions set it.": isScheduled ? ["min_capacity", "max_capacity"] : [] }),
  };
}

/** Someone else's alarm may have other actions, a description and tags, which an import by us would take off it. */
function policyWithAlarms({ name, definition, alarms }: ScalingPolicy, scope: Scope): Declaration[] {
  const policy = {
    type: "aws_appautoscaling_policy",
    label: scope.label(name),
    importId: `${scope.targetId}/${name}`,
    body: { name, ...scope.onTarget, ...policyBody(boundTo(scope.fleetId, definition)) },
  };
  const ours = alarms.flatMap((alarm) => {
    if (!alarm.name || !isOurAlarm(alarm.name)) return [];
    const body = alarmBody(alarm.name, boundTo(scope.fleetId, alarm.definition), attributeOf(policy, "arn"));
    return { type: "aws_cloudwatch_metric_alarm", label: scope.label(`${name}_alarm`), importId: alarm.name, body };
  });
  return [policy, ...ours];
}

function existingAction({ name, definition }: ScheduledAction, scope: Scope): Declaration {
  const whole = (time: unknown): unknown => (typeof time === "string" ? time.replace(/\.\d+Z$/, "Z") : time);
  const members: Fields = { ...definition, StartTime: whole(definition.StartTime), EndTime: whole(definition.EndTime) };
  return {
    type: "aws_appautoscaling_scheduled_action",
    label: scope.label(name),
    comments: ["The provider cannot import an action. Making this one writes it over itself, by its name."],
    body: { name, ...scope.onTarget, ...policyBody(members) },
  };
}

function newActions(spec: FleetSpec, scope: Scope): Declaration[] {
  const firings = policyOf(spec).schedules.flatMap((entry) =>
    toAwsCrons(entry.cron).map((schedule) => ({ ...entry, schedule })),
  );
  return firings.map(({ schedule, timezone, total, min = total, max = total }, index) => {
    const name = scope.label(`schedule_${index + 1}`);
    const scalable_target_action = new Block({ min_capacity: min, max_capacity: max });
    return {
      type: "aws_appautoscaling_scheduled_action",
      label: name,
      body: { name, ...scope.onTarget, schedule, timezone, scalable_target_action },
    };
  });
}
