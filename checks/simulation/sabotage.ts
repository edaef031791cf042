// Takes one safeguard away, by rewriting calls or answers at the services' door, to show that the invariants notice.

import type { Resource } from "../../src/model/resource.ts";
import type { Item } from "../../src/runtime/table.ts";
import type { Input, Output } from "../../src/simulator/index.ts";
import { contentOf, pack } from "../../src/store/format.ts";
import { type Call, type Effect, recordOf } from "./call.ts";

function noClientToken(call: Call, perform: Effect): unknown {
  if (!call.action.startsWith("RequestSpot")) return perform(call);
  const args = JSON.parse(JSON.stringify(call.args), (key, value) => (key === "ClientToken" ? undefined : value));
  return perform({ ...call, args });
}

/** Records are written without a condition, and every execution is told that the lease is its own. */
function noFencing(call: Call, perform: Effect): unknown {
  if (!recordOf(call)) return perform(call);
  if (call.action !== "get") return perform({ ...call, args: call.args.slice(0, 1) });
  const item = perform(call) as Item | undefined;
  const { execution } = call.run;
  if (!item || !execution) return item;
  const record = contentOf<Resource>(item);
  return { ...item, body: JSON.stringify({ ...record, lease: record.lease && { ...record.lease, execution } }) };
}

/** Every instance is described as running, sound and healthy, so nothing ever waits for that. */
function noHealthGate(call: Call, perform: Effect): unknown {
  const answer = perform(call);
  if (call.action === "DescribeInstanceStatus") {
    for (const status of (answer as Output<"DescribeInstanceStatus">).InstanceStatuses ?? [])
      Object.assign(status, { InstanceStatus: { Status: "ok" }, SystemStatus: { Status: "ok" } });
  }
  for (const { TargetHealth } of targetsIn(call, answer))
    if (TargetHealth && TargetHealth.State !== "draining") TargetHealth.State = "healthy";
  return answer;
}

/** A target that is still draining is described as gone. */
function noDrainWait(call: Call, perform: Effect): unknown {
  const answer = perform(call);
  if (call.action !== "DescribeTargetHealth") return answer;
  return { TargetHealthDescriptions: targetsIn(call, answer).filter((one) => one.TargetHealth?.State !== "draining") };
}

function targetsIn(
  { action }: Call,
  answer: unknown,
): NonNullable<Output<"DescribeTargetHealth">["TargetHealthDescriptions"]> {
  return action === "DescribeTargetHealth"
    ? ((answer as Output<"DescribeTargetHealth">).TargetHealthDescriptions ?? [])
    : [];
}

/** A fleet that is lowered picks its own instances to end. */
function noKeptExcess(call: Call, perform: Effect): unknown {
  if (call.action !== "ModifySpotFleetRequest") return perform(call);
  return perform({ ...call, args: [{ ...(call.args[0] as object), ExcessCapacityTerminationPolicy: "default" }] });
}

/** An instance that is needed again is said to be back in its target group, and is not. */
function noRecall(call: Call, perform: Effect): unknown {
  return call.action === "RegisterTargets" ? {} : perform(call);
}

/** Stored specs are read without their `max_surge`, so a new fleet gets all the room at once. */
function noCeiling(call: Call, perform: Effect): unknown {
  const answer = perform(call);
  if (call.action !== "getMany") return answer;
  return (answer as Item[]).map((item) => {
    if (!item.sk.startsWith("spec#")) return item;
    const spec = contentOf<{ rollout?: object }>(item);
    return { ...item, body: pack({ ...spec, rollout: spec.rollout && { ...spec.rollout, max_surge: undefined } }) };
  });
}

/** A restored table passes for the one it was restored from. */
function noTableId(call: Call, perform: Effect): unknown {
  return call.action === "describe" ? { id: "table", createdAt: 0, isRestored: false } : perform(call);
}

/** No fleet's history tells of an instance, so one whose jobs are done looks as if it never ran. */
function noHistory(call: Call, perform: Effect): unknown {
  const answer = perform(call);
  if (call.action !== "DescribeSpotFleetRequestHistory") return answer;
  const history = answer as Output<"DescribeSpotFleetRequestHistory">;
  return { ...history, HistoryRecords: history.HistoryRecords?.filter((one) => one.EventType !== "instanceChange") };
}

/** A record forgets its repairs, so each one seems the first. */
function noRepairCount(call: Call, perform: Effect): unknown {
  const answer = perform(call);
  if (!recordOf(call) || call.action !== "get" || !answer) return answer;
  const item = answer as Item;
  return { ...item, body: JSON.stringify({ ...contentOf<Resource>(item), repairs: undefined }) };
}

/** Deleting the versions that nothing uses takes the one in use too. */
function noVersionInUse(call: Call, perform: Effect): unknown {
  if (call.action !== "DeleteLaunchTemplateVersions") return perform(call);
  const { LaunchTemplateName } = call.args[0] as Input<"DeleteLaunchTemplateVersions">;
  return perform({ ...call, action: "DeleteLaunchTemplate", args: [{ LaunchTemplateName }] });
}

/** A version that nothing uses is said to be deleted, and is not. */
function noPruning(call: Call, perform: Effect): unknown {
  return call.action === "DeleteLaunchTemplateVersions" ? {} : perform(call);
}

/** A scaling policy's alarm is put without its action, and described with it, so nothing ever fires the policy. */
function noAlarmAction(call: Call, perform: Effect): unknown {
  if (call.action === "PutMetricAlarm") {
    const { AlarmActions, ...alarm } = call.args[0] as Input<"PutMetricAlarm">;
    return perform({
      ...call,
      args: [{ ...alarm, AlarmDescription: JSON.stringify([alarm.AlarmDescription, AlarmActions]) }],
    });
  }
  const answer = perform(call);
  const alarms = call.action === "DescribeAlarms" ? (answer as Output<"DescribeAlarms">).MetricAlarms : undefined;
  for (const alarm of alarms?.filter(({ AlarmDescription }) => AlarmDescription?.startsWith("[")) ?? []) {
    const [description, actions] = JSON.parse(alarm.AlarmDescription ?? "");
    Object.assign(alarm, { AlarmDescription: description ?? undefined, AlarmActions: actions });
  }
  return answer;
}

export const SABOTAGES = {
  "no-client-token": noClientToken,
  "no-fencing": noFencing,
  "no-health-gate": noHealthGate,
  "no-drain-wait": noDrainWait,
  "no-kept-excess": noKeptExcess,
  "no-recall": noRecall,
  "no-ceiling": noCeiling,
  "no-table-id": noTableId,
  "no-history": noHistory,
  "no-repair-count": noRepairCount,
  "no-version-in-use": noVersionInUse,
  "no-pruning": noPruning,
  "no-alarm-action": noAlarmAction,
} as const;

export type Sabotage = keyof typeof SABOTAGES;
