import { dynamoTable } from "../../src/aws/table.ts";
import { readScanState } from "../../src/store/scan-state.ts";
import { type Context, ensure, type Result, repeat, type Verdict } from "../section.ts";
import { cpuTimeOnLambda, declared, hostQuietScans } from "../support/lambda.ts";
import { type Measured, measure } from "../support/measure.ts";
import { startPopulation } from "../support/population.ts";
import { callCount, cli, type Stack, withStack } from "../support/stack.ts";
import { count, duration, median, megabytes, pluck, spread, type Table } from "../support/tables.ts";
import { type Fleet, writeSpecFiles } from "../support/workload.ts";

const WORKS = ["scan", "list", "plan"] as const;

type Sample = Pick<Measured, "ms" | "peakBytes"> & { cpuMs: number; calls: number };

interface Step extends Record<(typeof WORKS)[number], Sample[]> {
  records: number;
}

async function measureStep(context: Context, stack: Stack, all: readonly Fleet[]): Promise<Step> {
  const { scratch } = context;
  const runs = all.length > 1000 ? 1 : 3;
  const files = await writeSpecFiles(scratch, all);

  async function command(...args: string[]): Promise<Sample> {
    stack.resetCounts();
    stack.emptyCaches();
    const [{ ms, peakBytes, serverCpuMs }, printed] = await measure(() => cli(stack, scratch, ...args));
    const names = new Set(printed.match(/bench-\d+/g));
    ensure(names.size === all.length, `${args[0]} showed ${names.size} of ${all.length} fleets.`);
    return { ms, peakBytes, cpuMs: serverCpuMs, calls: callCount(stack.simulator) };
  }

  async function scan(): Promise<Sample> {
    const { cold, peakBytes } = await hostQuietScans(stack, scratch, 0);
    const { resumeAfter } = await readScanState(dynamoTable(stack.table.client, stack.cloud.manifest.table.TableName));
    ensure(!resumeAfter, `The scan of ${all.length} records ran out of time, and left the rest to the next one.`);
    return { ...cold, peakBytes, calls: callCount(stack.simulator) };
  }

  return {
    records: all.length,
    scan: await repeat(context, runs, scan),
    list: await repeat(context, 3, () => command("list")),
    plan: await repeat(context, runs, () => command("plan", "--detailed-exitcode", "--json", files)),
  };
}

function growthOf(steps: readonly Step[], work: (typeof WORKS)[number]): Verdict {
  const factors = (key: "ms" | "peakBytes"): number[] => {
    const medians = steps.map((step) => median(pluck(step[work], key)));
    return medians.slice(1).map((value, index) => value / (medians[index] ?? Number.NaN));
  };
  const [time, memory] = [factors("ms"), factors("peakBytes")];
  const show = (values: number[]): string => values.map((value) => `${value.toFixed(1)}×`).join(" then ");
  return {
    work: `Growth of ${work}, ${steps.map(({ records }) => count(records)).join(" to ")} records`,
    ours: `time ${show(time)}; memory ${show(memory)}`,
    target: "at most 10× a step",
    met: [...time, ...memory].every((factor) => factor <= 10),
  };
}

function withinLambda(stack: Stack, { records, scan }: Step): Verdict {
  const lambda = declared(stack, "scan");
  const peakBytes = Math.max(...pluck(scan, "peakBytes"));
  const ms = Math.max(...scan.map((one) => cpuTimeOnLambda(one.cpuMs, lambda) + Math.max(0, one.ms - one.cpuMs)));
  return {
    work: `Scan of ${count(records)} records in its Lambda`,
    ours: `${megabytes(peakBytes)}; about ${duration(ms)} at that Lambda's share of a processor`,
    target: `${lambda.memoryMb} MiB and ${lambda.timeoutSeconds} s`,
    met: peakBytes < lambda.memoryMb * 2 ** 20 && ms < lambda.timeoutSeconds * 1000,
  };
}

function planBesideList({ records, plan, list }: Step): Verdict[] {
  const compare = (what: string, key: "ms" | "peakBytes", format: (value: number) => string, most: number): Verdict => {
    const [planning, listing] = [median(pluck(plan, key)), median(pluck(list, key))];
    return {
      work: `\`plan\` of ${count(records)} fleets beside \`list\`: ${what}`,
      ours: `${format(planning)} against ${format(listing)}, ${(planning / listing).toFixed(2)}×`,
      target: `at most ${most}×`,
      met: planning <= most * listing,
    };
  };
  return [compare("time", "ms", duration, 4), compare("peak memory", "peakBytes", megabytes, 1)];
}

function details(steps: readonly Step[]): Table {
  return WORKS.flatMap((work) =>
    steps.map(({ records, [work]: samples }) => ({
      Work: work,
      Records: records,
      Runs: samples.length,
      Time: spread(pluck(samples, "ms"), duration),
      "Peak memory": spread(pluck(samples, "peakBytes"), megabytes),
      CPU: spread(pluck(samples, "cpuMs"), duration),
      "EC2 calls": spread(pluck(samples, "calls"), count),
    })),
  );
}

export function growth(context: Context): Promise<Result> {
  return withStack({}, async (stack) => {
    const growTo = await startPopulation(stack);
    const steps: Step[] = [];
    for (const size of context.quick ? [10, 100] : [100, 1000, 10_000]) {
      console.error(`  Making ${count(size)} records`);
      const all = await growTo(size);
      console.error("  Measuring them");
      steps.push(await measureStep(context, stack, all));
    }
    return {
      verdicts: [
        ...WORKS.map((work) => growthOf(steps, work)),
        ...steps.slice(-1).flatMap((step) => [withinLambda(stack, step), ...planBesideList(step)]),
      ],
      tables: [details(steps)],
      notes: [
        "The records are copies of one settled fleet, each with its own spec, fleet and instances. Every measured scan started no execution and wrote no record.",
        "The scan is its built bundle, cold, in a process of its own with no memory limit. Its CPU is its own; its time includes waiting for the simulator and the table.",
        "`list` and `plan` are whole CLI processes, and `plan` covers every record. Their memory is the CLI's, and their CPU is the server's.",
      ],
      data: steps,
    };
  });
}
