// What each tool asked of Application Auto Scaling and CloudWatch for a fleet, as the simulator read it off the wire.
import assert from "node:assert/strict";
import type { Input, Simulator } from "../../src/simulator/index.ts";
import { nextRun } from "../../src/simulator/scaling/schedule.ts";
import { parseSpec, policyOf } from "../../src/spec/index.ts";
import { nextFiring } from "../../src/spec/scaling/firings.ts";

const FIRINGS = 20;
// Daily firings from here cross a change of the clocks in Europe and in America.
const FROM = Date.UTC(2027, 2, 12);

type Write = "RegisterScalableTarget" | "PutScalingPolicy" | "PutScheduledAction" | "PutMetricAlarm";

function callsFor<A extends Write>(simulator: Simulator, action: A, id: string): Input<A>[] {
  const calls = simulator.calls.filter((call) => call.action === action && call.outcome === "ok");
  return calls.map(({ input }) => input as Input<A>).filter((input) => JSON.stringify(input).includes(id));
}

/** The last request for the target, for each policy and for each policy's alarm, without the ids that must differ. */
export function scalingRequests(simulator: Simulator, id: string): unknown {
  const policies = callsFor(simulator, "PutScalingPolicy", id).map((input) => [input.PolicyName, input]);
  const alarms = callsFor(simulator, "PutMetricAlarm", id).map((input) => [
    input.AlarmActions?.[0]?.split("/").at(-1),
    input,
  ]);
  const requests = {
    Target: callsFor(simulator, "RegisterScalableTarget", id).at(-1),
    Policies: Object.fromEntries(policies),
    Alarms: Object.fromEntries(alarms),
  };
  assert(requests.Target, `No target was registered for ${id}.`);
  const text = JSON.stringify(requests).replaceAll(id, "FLEET");
  return JSON.parse(text.replace(/:scalingPolicy:[\w-]+:/g, ":scalingPolicy:ID:"));
}

function timesOf(next: (after: number) => number | undefined): string[] {
  const times: number[] = [];
  while (times.length < FIRINGS) times.push(next(times.at(-1) ?? FROM) ?? Number.NaN);
  return times.map((time) => new Date(time).toISOString());
}

/** We send no scheduled actions. The simulator, which shares no code with the spec, says when Terraform's would run. */
export function assertSameSchedules(simulator: Simulator, terraformId: string, { spec }: { spec: object }): void {
  const parsed = parseSpec("fleet", spec);
  assert(parsed.ok);
  const target = callsFor(simulator, "RegisterScalableTarget", terraformId).at(-1);
  const theirs = callsFor(simulator, "PutScheduledAction", terraformId).map(
    ({ Schedule: schedule = "", Timezone: timezone, ScalableTargetAction: bounds }) => ({
      times: timesOf((after) => nextRun({ schedule, timezone, putAt: 0 }, after)),
      min: bounds?.MinCapacity ?? target?.MinCapacity,
      max: bounds?.MaxCapacity ?? target?.MaxCapacity,
    }),
  );
  const ours = policyOf(parsed.spec).schedules.map((entry) => ({
    times: timesOf((after) => nextFiring(entry, after)?.at),
    min: entry.min,
    max: entry.max,
  }));
  assert(theirs.length > 0, "Terraform put no scheduled action.");
  assert.deepEqual(new Set(ours), new Set(theirs));
}
