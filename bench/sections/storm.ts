import { setTimeout as sleep } from "node:timers/promises";
import { TIMING } from "../../src/core/timing.ts";
import type { CallHook } from "../../src/local/runtime.ts";
import { type Context, ensure, type Result, type Verdict } from "../section.ts";
import { callCount, type Stack, settle, waitFor, withStack } from "../support/stack.ts";
import { count, duration } from "../support/tables.ts";
import { busiestSecond, noteWrites, unitsOf, type Write } from "../support/writes.ts";
import { OLD_IMAGE, tier } from "./rollout/scenario.ts";

const STORM_MS = 5_000;
const DRAIN_WITHIN_MS = 10_000;
/** Long enough that no instance ends, or finishes draining, while the notices are being answered. */
const SLOW = { interruptionNoticeMs: 120_000, targetDrainMs: 300_000 };
const ROOMY = { quotas: { spotVcpus: 100_000 } };

interface Weathered {
  notices: number;
  writeUnits: number;
  busiestSecond: number;
  /** From an instance's own notice until it was deregistered. */
  slowestDrainMs: number;
  calls: number;
  invocations: number;
  errors: number;
  deadLetters: number;
}

/** Evenly over `STORM_MS`. Answers when each notice was due, so that a busy stack cannot put one off. */
async function interrupt({ simulator }: Stack, ids: readonly string[]): Promise<Map<string, number>> {
  const start = Date.now();
  const dueAt = new Map(ids.map((id, index) => [id, start + (index * STORM_MS) / ids.length]));
  for (const [id, at] of dueAt) {
    if (at > Date.now()) await sleep(at - Date.now());
    simulator.control.interrupt(id);
  }
  return dueAt;
}

function noteDrains(drainedAt: Map<string, number>, next: CallHook): CallHook {
  return async (call, run) => {
    const answer = await next(call, run);
    const { Targets = [] } = call.action === "DeregisterTargets" ? (call.input as { Targets: { Id: string }[] }) : {};
    for (const { Id } of Targets) drainedAt.set(Id, drainedAt.get(Id) ?? Date.now());
    return answer;
  };
}

/** Gives `notices` of the instances that `launch` has made their notice, and counts all that follows. */
function weather(notices: number, launch: (stack: Stack) => Promise<void>): Promise<Weathered> {
  const writes: Write[] = [];
  const drainedAt = new Map<string, number>();
  let errors = 0;
  const onLog = (line: string): void => {
    if (/"level":"ERROR"|"error":/.test(line)) errors += 1;
  };
  const aroundCall = noteDrains(drainedAt, noteWrites(writes));
  return withStack({ simulator: ROOMY, aroundCall, onLog }, async (stack) => {
    const { simulator, cloud } = stack;
    await launch(stack);
    const ids = simulator.instances().flatMap(({ id, state }) => (state === "running" ? [id] : []));
    ensure(ids.length >= notices, `Only ${ids.length} instances run.`);
    simulator.control.setTimings(SLOW);
    simulator.control.setRateLimits(true);
    stack.resetCounts();
    writes.length = 0;

    const dueAt = await interrupt(stack, ids.slice(0, notices));
    await stack.untilIdle();
    return {
      notices,
      writeUnits: unitsOf(writes),
      busiestSecond: busiestSecond(writes),
      slowestDrainMs: Math.max(...[...dueAt].map(([id, at]) => (drainedAt.get(id) ?? Number.POSITIVE_INFINITY) - at)),
      calls: callCount(simulator),
      invocations: cloud.usage.functions["on-event"]?.invocations ?? 0,
      errors,
      deadLetters: cloud.queue.deadLetters.length,
    };
  });
}

function onOurFleet(size: number): Promise<Weathered> {
  return weather(size, async (stack) => {
    await settle(stack, [tier({ size }, OLD_IMAGE, {})]);
    await sleep(TIMING.staleRead);
    await stack.untilIdle();
  });
}

function onStrangers(size: number): Promise<Weathered> {
  return weather(size, async ({ simulator, untilIdle }) => {
    const LaunchSpecifications = [{ ImageId: OLD_IMAGE, InstanceType: "m5.large" as const }];
    const IamFleetRole = "arn:aws:iam::111122223333:role/fleet-role";
    simulator.call("RequestSpotFleet", {
      SpotFleetRequestConfig: { IamFleetRole, TargetCapacity: size, LaunchSpecifications },
    });
    await waitFor(() => simulator.instances().filter(({ state }) => state === "running").length === size, 60_000);
    await untilIdle();
  });
}

function verdictsOn(small: Weathered, large: Weathered, foreign: Weathered): Verdict[] {
  const ours = `${count(large.notices)} notices on one fleet`;
  const growth = large.writeUnits / small.writeUnits;
  const faults = large.errors + large.deadLetters;
  return [
    {
      work: `${ours}: table writes, against ${small.notices}`,
      ours: `${count(large.writeUnits)} units against ${count(small.writeUnits)}, ${growth.toFixed(1)}×`,
      target: "at most 10×",
      met: growth <= 10,
    },
    { work: `${ours}: errors`, ours: count(faults), target: "none", met: faults === 0 },
    {
      work: `${ours}: the busiest second of any partition key`,
      ours: `${count(large.busiestSecond)} write units`,
      target: "under 1,000",
      met: large.busiestSecond < 1000,
    },
    {
      work: `${ours}: the slowest from its notice to draining`,
      ours: duration(large.slowestDrainMs),
      target: `within ${duration(DRAIN_WITHIN_MS)}`,
      met: large.slowestDrainMs <= DRAIN_WITHIN_MS,
    },
    {
      work: `${count(foreign.notices)} notices for other people's instances`,
      ours: `${count(foreign.calls)} EC2 calls, ${count(foreign.deadLetters)} dead letters`,
      target: "at most 100 calls, no dead letter",
      met: foreign.calls <= 100 && foreign.deadLetters === 0,
    },
  ];
}

export async function storm({ quick }: Context): Promise<Result> {
  const size = quick ? 100 : 500;
  const runs = [await onOurFleet(size / 10), await onOurFleet(size), await onStrangers(4 * size)] as const;
  return {
    verdicts: verdictsOn(...runs),
    tables: [
      runs.map((run, index) => ({
        Notices: `${count(run.notices)}, ${index < 2 ? "ours" : "other people's"}`,
        "Invocations of on-event": run.invocations,
        "Calls to EC2 and the load balancer": run.calls,
        "Write units": run.writeUnits,
        "In the busiest second": run.busiestSecond,
        Errors: run.errors,
      })),
    ],
    notes: [
      `One run of each, in real time and under EC2's rate limits. The notices come evenly over ${duration(STORM_MS)}, for every instance of a fleet; ours is behind a target group. The counts run until the stack is idle again, and a write whose condition fails counts at its full size.`,
    ],
    data: runs,
  };
}
