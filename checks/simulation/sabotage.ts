// Takes one safeguard away, by rewriting calls or answers at the services' door, to show that the invariants notice.

import type { Resource } from "../../src/model/resource.ts";
import type { Item } from "../../src/runtime/table.ts";
import type { Output } from "../../src/simulator/index.ts";
import { contentOf } from "../../src/store/format.ts";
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

/** Every active fleet is described as fulfilled, so nothing ever waits for that. */
function noFulfilmentWait(call: Call, perform: Effect): unknown {
  const answer = perform(call);
  if (call.action !== "DescribeSpotFleetRequests") return answer;
  for (const fleet of (answer as Output<"DescribeSpotFleetRequests">).SpotFleetRequestConfigs ?? []) {
    const config = fleet.SpotFleetRequestConfig;
    if (config && fleet.SpotFleetRequestState === "active") config.FulfilledCapacity = config.TargetCapacity;
  }
  return answer;
}

export const SABOTAGES = {
  "no-client-token": noClientToken,
  "no-fencing": noFencing,
  "no-fulfilment-wait": noFulfilmentWait,
} as const;

export type Sabotage = keyof typeof SABOTAGES;
