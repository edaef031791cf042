import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { sum } from "../../src/lib/collections.ts";
import { packageRoot } from "../../src/lib/package-root.ts";
import type { CallHook } from "../../src/local/runtime.ts";
import type { FunctionUsage } from "../../src/local/usage.ts";
import type { Context, Result } from "../section.ts";
import { cpuTimeOnLambda, declared, hostQuietScans } from "../support/lambda.ts";
import { startPopulation } from "../support/population.ts";
import { AT_ONCE, type Stack, settle, withStack } from "../support/stack.ts";
import { count, duration, pluck, type Table } from "../support/tables.ts";
import { fleets } from "../support/workload.ts";

/** Dollars a unit in us-east-1, with no free tier. The functions run on arm64. */
const PRICES = {
  "State transitions": 0.025 / 1e3,
  "Lambda requests": 0.2 / 1e6,
  "Lambda GB-seconds": 0.0000133334,
  "API requests": 1 / 1e6,
  "Table write units": 0.625 / 1e6,
  "Table read units": 0.125 / 1e6,
  "Events published": 1 / 1e6,
  "Queue requests": 0.4 / 1e6,
  "Megabytes of logs": 0.5 / 1024,
} as const;

const ALARM_A_MONTH = 0.1;
const METRIC_A_MONTH = 0.3;

// The local stack cannot tell how long AWS takes, so these are assumed.
const EC2_CALL_MS = 300;
const OTHER_CALL_MS = 10;
const STEP_CPU_MS = 25;
const PLATFORM_LOG_BYTES = 400;

const SECONDS_A_MONTH = 730 * 3600;
/** Lambda keeps five long polls of 20 seconds open on a queue whose concurrency is bounded, and each is billed. */
const IDLE_POLLS = (5 * SECONDS_A_MONTH) / 20;
const WATCHED = 100;
/** An hour of them. A sandbox that is used each minute stays warm for longer, and its first few are the slowest. */
const WARM_SCANS = 60;

type Quantities = Record<keyof typeof PRICES, number>;

/** As if each call waited for the one before. */
function waitedMs({ actions }: FunctionUsage): number {
  return sum(
    Object.entries(actions).map(([action, calls]) => calls * (action.startsWith("ec2:") ? EC2_CALL_MS : OTHER_CALL_MS)),
  );
}

/** While `isOn`, holds each call up for its assumed time, and adds up how long at least one was held. */
class Latency {
  isOn = false;
  waitedMs = 0;
  private busyUntil = 0;

  readonly hook: CallHook = async ({ service }, run) => {
    if (this.isOn) {
      const [now, ms] = [Date.now(), service === "ec2" ? EC2_CALL_MS : OTHER_CALL_MS];
      this.waitedMs += Math.max(0, now + ms - Math.max(now, this.busyUntil));
      this.busyUntil = Math.max(this.busyUntil, now + ms);
      await setTimeout(ms);
    }
    return run();
  };
}

/** What has been used since the counts were reset, `times` over, if an invocation takes `cpuMs` of a whole processor. */
function used(stack: Stack, cpuMs: number, times: number, waited: (usage: FunctionUsage) => number): Quantities {
  const { usage } = stack.cloud;
  const functions = Object.entries(usage.functions);
  const invocations = sum(functions.map(([, each]) => each.invocations));
  const gbSeconds = functions.map(([name, each]) => {
    const lambda = declared(stack, name);
    return ((each.invocations * cpuTimeOnLambda(cpuMs, lambda) + waited(each)) / 1000) * (lambda.memoryMb / 1024);
  });
  return {
    "State transitions": times * usage.transitions,
    "Lambda requests": times * invocations,
    "Lambda GB-seconds": times * sum(gbSeconds),
    "API requests": times * usage.httpRequests,
    "Table write units": times * usage.writeUnits,
    "Table read units": times * usage.readUnits,
    "Events published": times * usage.publishedEvents,
    "Queue requests": times * usage.queueRequests,
    "Megabytes of logs": (times * (usage.logBytes + invocations * PLATFORM_LOG_BYTES)) / 2 ** 20,
  };
}

const ITEMS = Object.keys(PRICES) as (keyof Quantities)[];

function total(quantities: Quantities): number {
  return sum(ITEMS.map((item) => quantities[item] * PRICES[item]));
}

function itemise(create: Quantities, month: Quantities): Table {
  const row = (Item: string, createUsd: number, monthUsd: number, item?: keyof Quantities): Table[number] => ({
    Item,
    "One create": item && create[item],
    "Its cost": `$${createUsd.toFixed(6)}`,
    [`A month of watching ${WATCHED}`]: item && Math.round(month[item]),
    "Their cost": `$${monthUsd.toFixed(3)}`,
  });
  return [
    ...ITEMS.map((item) => row(item, create[item] * PRICES[item], month[item] * PRICES[item], item)),
    row("**Total**", total(create), total(month)),
  ];
}

function mean(values: readonly number[]): number {
  return sum(values) / values.length;
}

async function alarmCount(): Promise<number> {
  return (await readFile(join(packageRoot(), "serverless.yml"), "utf8")).split("AWS::CloudWatch::Alarm\n").length - 1;
}

export async function bill({ scratch }: Context): Promise<Result> {
  const create = await withStack({ simulator: { timings: AT_ONCE } }, async (stack) => {
    await settle(stack, fleets(1));
    return used(stack, STEP_CPU_MS, 1, waitedMs);
  });
  const latency = new Latency();
  const { month, scans, cpuMs, gigabytes } = await withStack({ aroundCall: latency.hook }, async (stack) => {
    const growTo = await startPopulation(stack);
    await growTo(WATCHED);
    const cpuMs = mean(pluck((await hostQuietScans(stack, scratch, WARM_SCANS)).warm, "cpuMs"));
    const { scheduleSeconds = Number.NaN, memoryMb } = declared(stack, "scan");
    const scans = SECONDS_A_MONTH / scheduleSeconds;
    stack.resetCounts();
    latency.isOn = true;
    await stack.scan();
    const month = used(stack, cpuMs, scans, () => latency.waitedMs);
    month["Queue requests"] += IDLE_POLLS;
    return { month, scans, cpuMs, gigabytes: memoryMb / 1024 };
  });

  const scanMs = (1000 * month["Lambda GB-seconds"]) / scans / gigabytes;
  const alarms = await alarmCount();
  const bare = total({ ...month, "Megabytes of logs": 0 });
  const whole = total(month) + alarms * ALARM_A_MONTH + METRIC_A_MONTH;
  const transitions = create["State transitions"];
  return {
    verdicts: [
      {
        work: "One create, with EC2 ready at once",
        ours: `${transitions} transitions, ${create["Lambda requests"]} invocations, $${total(create).toFixed(5)} in all`,
        target: "at most 11 transitions and 7 invocations",
        met: transitions <= 11 && create["Lambda requests"] <= 7,
      },
      {
        work: `Watching ${WATCHED} quiet fleets`,
        ours: `$${total(month).toFixed(2)} a month`,
        target: "under $1",
        met: total(month) < 1,
      },
      {
        work: "The same without its logs",
        ours: `$${bare.toFixed(2)} a month`,
        target: "$0.40",
        met: bare <= 0.4,
      },
    ],
    tables: [itemise(create, month)],
    notes: [
      `Counts are measured; prices are us-east-1's, with no free tier. A create is one PUT and all that follows from it, events included. A month is ${count(scans)} warm scans, and Lambda's ${count(IDLE_POLLS)} polls of the empty queue, a number that follows from AWS's guide.`,
      `Lambda time is assumed: ${EC2_CALL_MS} ms for an EC2 call, ${OTHER_CALL_MS} ms for any other, and CPU time stretched to the function's share of a processor. That CPU time is ${STEP_CPU_MS} ms for each invocation of a create, and ${duration(cpuMs)} for a scan, the mean of ${WARM_SCANS} in one process. Lambda's own log lines are taken as ${PLATFORM_LOG_BYTES} bytes an invocation.`,
      `A scan then lasts ${duration(scanMs)}, of which ${duration(latency.waitedMs)} is waiting: calls that it makes at once count once.`,
      `With the ${alarms} CloudWatch alarms and the one metric that a quiet stack writes, the whole bill is $${whole.toFixed(2)}. That leaves out the instances, and the storage of a few megabytes.`,
    ],
    data: { create, month, scans, scanCpuMs: cpuMs, scanMs, bare, whole, prices: PRICES },
  };
}
