// Takes one safeguard away, by rewriting calls or answers at the services' door, to show that the invariants notice.

import type { Resource } from "../../src/model/resource.ts";
import type { Item } from "../../src/runtime/table.ts";
import type { Output } from "../../src/simulator/index.ts";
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

export const SABOTAGES = {
  "no-client-token": noClientToken,
  "no-fencing": noFencing,
  "no-health-gate": noHealthGate,
  "no-drain-wait": noDrainWait,
  "no-kept-excess": noKeptExcess,
  "no-recall": noRecall,
  "no-ceiling": noCeiling,
} as const;

export type Sabotage = keyof typeof SABOTAGES;
