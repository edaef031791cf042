import { groupBy } from "../../src/lib/collections.ts";
import { DEFAULT_TIMINGS } from "../../src/simulator/index.ts";
import type { Context, Result } from "../section.ts";
import { timeOf } from "../support/measure.ts";
import { listFleets, type Stack, submit, waitFor, withStack } from "../support/stack.ts";
import { count, duration, type Table } from "../support/tables.ts";
import { fleets } from "../support/workload.ts";

// EC2's bucket for RequestSpotFleet, which every new fleet must pass.
const REQUEST_BURST = 50;
const REQUESTS_PER_SECOND = 5;
const DESCRIBES_PER_SECOND = 3;
const WINDOW_MS = 10_000;
const THROTTLED = "RequestLimitExceeded";

/** Lists only when no execution runs, so that watching costs the stack almost nothing. */
async function hasConverged(stack: Stack): Promise<boolean> {
  if (stack.cloud.workflows.running().length > 0) return false;
  await stack.untilIdle();
  return (await listFleets(stack)).every(({ status }) => ["active", "failed"].includes(status.phase));
}

function callTable({ simulator }: Stack, ms: number): Table {
  return [...groupBy(simulator.calls, ({ action }) => action)].map(([action, calls]) => {
    const within = (from: number): number => calls.filter(({ time }) => time >= from && time < from + WINDOW_MS).length;
    const busiest = calls.reduce((most, { time }) => Math.max(most, within(time)), 0);
    return {
      "EC2 action": action,
      Calls: calls.length,
      Throttled: calls.filter(({ outcome }) => outcome === THROTTLED).length,
      "A second": (1000 * calls.length) / ms,
      "A second, in the busiest 10 s": (1000 * busiest) / WINDOW_MS,
    };
  });
}

export function limits({ quick }: Context): Promise<Result> {
  const size = quick ? 100 : 1000;
  const floorMs = (1000 * (size - REQUEST_BURST)) / REQUESTS_PER_SECOND + DEFAULT_TIMINGS.activationMs;
  return withStack({ scanIntervalSeconds: undefined, simulator: { rateLimits: true } }, async (stack) => {
    const { simulator, cloud } = stack;
    const [{ startedAt, ms: watchedMs, serverCpuMs }, converged] = await timeOf(async () => {
      await submit(stack, fleets(size));
      return waitFor(() => hasConverged(stack), Math.max(120_000, 2.5 * floorMs));
    });
    const lastStop = Math.max(...cloud.workflows.all().map(({ stoppedAt }) => stoppedAt ?? 0));
    const ms = converged ? lastStop - startedAt : watchedMs;
    const calls = callTable(stack, ms);
    const { executions, transitions } = cloud.usage;

    const active = (await listFleets(stack)).filter(({ status }) => status.phase === "active").length;
    const inEc2 = simulator.fleets().length;
    const failures = cloud.publishedEvents.filter((event) => /fail/i.test(event["detail-type"])).length;
    const crashed = cloud.workflows.all().filter(({ status }) => ["FAILED", "TIMED_OUT"].includes(status)).length;
    const describeRate = (1000 * (simulator.counts.DescribeSpotFleetRequests ?? 0)) / ms;
    const label = `${count(size)} fleets at once`;
    return {
      verdicts: [
        {
          work: `${label}: outcome`,
          ours: `${count(active)} active, ${count(inEc2)} in EC2, ${failures} failures, ${crashed} failed executions`,
          target: "all converge, none fails",
          met: active === size && inEc2 === size && failures + crashed === 0,
        },
        {
          work: `${label}: time`,
          ours: `${converged ? "" : "over "}${duration(ms)}, ${(ms / floorMs).toFixed(2)}× the least possible`,
          target: `within 1.5× of ${duration(floorMs)}`,
          met: converged && ms <= 1.5 * floorMs,
        },
        {
          work: `${label}: fleet describes`,
          ours: `${count(describeRate)} a second`,
          target: `under EC2's ${DESCRIBES_PER_SECOND} a second`,
          met: describeRate < DESCRIBES_PER_SECOND,
        },
      ],
      tables: [calls],
      notes: [
        `One run, from the first submission to the end of the last execution, with the scan on its schedule. EC2 takes ${REQUEST_BURST} fleet requests at once and then ${REQUESTS_PER_SECOND} a second, which sets the least possible time.`,
        `It took ${count(executions)} executions, ${count(transitions / size)} transitions a fleet, and ${duration(serverCpuMs)} of server CPU.`,
      ],
      data: { size, ms, floorMs, active, inEc2, failures, crashed, calls, executions, transitions, serverCpuMs },
    };
  });
}
