// The parts that scale one fleet, as the setup that AWS would hold for it.
import {
  MAX_POLICIES,
  MAX_SCHEDULES,
  OWN_FLEET,
  type ScalingPolicy,
  type ScalingSetup,
  type ScheduledAction,
} from "../../spec/index.ts";
import { holdsPlaceholder, isProperties, type Part, type Properties } from "./parts.ts";

// Templates and state files may quote any of these.
const NUMBER = /(Cooldown|Capacity|Bound|Period|Periods|Adjustment|Magnitude|ToAlarm)$|^(TargetValue|Threshold)$/;
const BOOLEAN = /Suspended$|^(DisableScaleIn|ReturnData|ActionsEnabled)$/;
const ON_OTHER_STATES = ["OKActions", "InsufficientDataActions"];

function typed(value: unknown, key: string, fleetId: string): unknown {
  if (Array.isArray(value)) return value.map((member) => typed(member, key, fleetId));
  if (isProperties(value)) {
    if (value.Name === "FleetRequestId" && value.Value === fleetId) return { ...value, Value: OWN_FLEET };
    return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, typed(inner, name, fleetId)]));
  }
  if (value === null || value === undefined || value === "") return undefined;
  const text = String(value);
  if (NUMBER.test(key) && text.trim() !== "" && Number.isFinite(Number(text))) return Number(text);
  return BOOLEAN.test(key) && /^(true|false)$/i.test(text) ? text.toLowerCase() === "true" : text;
}

export function actionsOf({ properties }: Part, lists = ["AlarmActions", ...ON_OTHER_STATES]): unknown[] {
  return lists.flatMap((list) => properties[list] ?? []);
}

function nameOf(written: unknown, { address }: Part): string {
  // A name that only a deployment knows changes nothing about the scaling.
  return typeof written === "string" && !holdsPlaceholder(written) ? written : address.replace(/^.*aws_\w+\./, "");
}

/** `parts` holds the target, its policies and actions, and the alarms that name those policies. */
export function setupOf(fleetId: string, parts: Part[]): ScalingSetup | string[] {
  const reasons = parts.flatMap(({ address, unread }) => unread.map((why) => `${address}: ${why}`));
  const ofKind = (kind: Part["kind"]): Part[] => parts.filter((part) => part.kind === kind);
  if (ofKind("policy").length > MAX_POLICIES) return [`AWS allows a fleet at most ${MAX_POLICIES} policies`];
  const read = (part: Part): Properties => typed(part.properties, "", fleetId) as Properties;
  const bound = <T extends Properties>(part: Part, definition: T): T => {
    const text = JSON.stringify(definition);
    if (holdsPlaceholder(text) || text.includes(fleetId)) {
      reasons.push(`${part.address} uses a fleet's id, and a spec has only its own, as the dimension FleetRequestId`);
    }
    return definition;
  };

  const policies = ofKind("policy").map((policy): ScalingPolicy => {
    const { PolicyName, ResourceId, ScalingTargetId, ...definition } = read(policy);
    const alarms = ofKind("alarm").filter((alarm) => actionsOf(alarm).includes(policy.arn));
    for (const { address } of alarms.filter((alarm) => actionsOf(alarm, ON_OTHER_STATES).includes(policy.arn))) {
      reasons.push(`${address} fires ${policy.address} in a state other than ALARM`);
    }
    for (const { address } of alarms.filter((alarm) => read(alarm).ActionsEnabled === false)) {
      reasons.push(`${address} has its actions switched off, which a spec cannot say`);
    }
    if (alarms.length > 0 && definition.PolicyType === "TargetTrackingScaling") {
      reasons.push(`${policy.address} tracks a target, and has an alarm of its own too`);
    }
    return {
      name: nameOf(PolicyName, policy),
      definition: bound(policy, definition),
      alarms: alarms.map((alarm) => {
        const { AlarmActions, OKActions, InsufficientDataActions, ...rest } = read(alarm);
        return { name: alarm.address, definition: bound(alarm, rest) };
      }),
    };
  });

  const [target, second] = ofKind("target");
  if (reasons.length > 0) return reasons;
  if (!target) return ["Its scalable target is not in these files"];
  if (second) return [`${target.address} and ${second.address} are both its scalable target`];
  const { MinCapacity, MaxCapacity, SuspendedState, ScheduledActions = [] } = read(target);
  const suspended = isProperties(SuspendedState) ? SuspendedState : {};
  const actionOf = (part: Part, { ScheduledActionName, ...definition }: Properties): ScheduledAction => ({
    name: nameOf(ScheduledActionName, part),
    definition,
  });
  const actions = [
    ...[ScheduledActions].flat().map((action) => actionOf(target, isProperties(action) ? action : {})),
    ...ofKind("action").map((action) => actionOf(action, read(action))),
  ];
  if (actions.length > MAX_SCHEDULES) return [`AWS allows a fleet at most ${MAX_SCHEDULES} scheduled actions`];
  return {
    min: Number(MinCapacity),
    max: Number(MaxCapacity),
    suspended: {
      scaleIn: suspended.DynamicScalingInSuspended === true,
      scaleOut: suspended.DynamicScalingOutSuspended === true,
      scheduled: suspended.ScheduledScalingSuspended === true,
    },
    policies,
    actions,
  };
}
