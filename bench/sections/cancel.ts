import { setTimeout as sleep } from "node:timers/promises";
import { TIMING } from "../../src/core/timing.ts";
import { type Context, ensure, type Result, repeat } from "../section.ts";
import { declared } from "../support/lambda.ts";
import { type Stack, settle, waitFor, withStack } from "../support/stack.ts";
import { duration, median, spread } from "../support/tables.ts";
import { fleets } from "../support/workload.ts";

const RUNS = 5;
const PEER = "until someone runs it";

function cancelOutside({ simulator }: Stack, id: string | undefined): void {
  ensure(id, "No fleet is left to cancel.");
  simulator.resetCalls();
  simulator.call("CancelSpotFleetRequests", { SpotFleetRequestIds: [id], TerminateInstances: true });
}

function requestedAt({ simulator }: Stack): number | undefined {
  return simulator.calls.find(({ action, outcome }) => action === "RequestSpotFleet" && outcome === "ok")?.time;
}

async function timeToRequest(stack: Stack, since: number): Promise<number> {
  await waitFor(() => requestedAt(stack) !== undefined, 60_000);
  const at = requestedAt(stack);
  ensure(at, "No new fleet was requested within a minute.");
  await stack.untilIdle();
  return at - since;
}

export function cancel(context: Context): Promise<Result> {
  return withStack({}, async (stack) => {
    // Each run has a fleet of its own, since a fleet that is healed again and again is held back.
    await settle(stack, fleets(2 * (context.runs ?? RUNS)));
    const ids = stack.simulator.fleets().map(({ id }) => id);
    await sleep(TIMING.staleRead);

    const byEvent = await repeat(context, RUNS, () => {
      const since = Date.now();
      cancelOutside(stack, ids.pop());
      return timeToRequest(stack, since);
    });
    stack.losesEvents = true;
    const byScan = await repeat(context, RUNS, async () => {
      cancelOutside(stack, ids.pop());
      await sleep(1000);
      ensure(requestedAt(stack) === undefined, "The fleet was healed before the scan, so an event got through.");
      const since = Date.now();
      await stack.scan();
      return timeToRequest(stack, since);
    });

    const intervalMs = 1000 * (declared(stack, "scan").scheduleSeconds ?? 0);
    return {
      verdicts: [
        {
          work: "Outside cancel to new request, by event",
          ours: spread(byEvent, duration),
          peer: PEER,
          target: "under 3 s",
          met: median(byEvent) < 3000,
        },
        {
          work: "The same with events lost, from the next scan's start",
          ours: spread(byScan, duration),
          peer: PEER,
          target: "within one scan",
          met: Math.max(...byScan) < intervalMs,
        },
      ],
      tables: [],
      notes: [
        `Runs of each: ${byEvent.length}, on fleets that had been at rest for at least ${duration(TIMING.staleRead)}.`,
        `The local bus delivers at once; EventBridge adds its own delay. With events lost, add the wait for the next scan: up to ${duration(intervalMs)}.`,
      ],
      data: { byEvent, byScan },
    };
  });
}
