// `apply` and `plan` as whole processes, ours beside the peer's.
import type { Action, Simulator } from "../../src/simulator/index.ts";
import { type Context, ensure, type Result, repeat, type Verdict } from "../section.ts";
import { type Measured, measure } from "../support/measure.ts";
import { withPeer } from "../support/peer.ts";
import { callCount, cli, ensureActive, withStack } from "../support/stack.ts";
import { count, duration, median, megabytes, pluck, spread, type Table, times } from "../support/tables.ts";
import { FLEET_SHAPE, fleets, writeSpecFiles } from "../support/workload.ts";

interface Sample extends Measured {
  calls: number;
  /** Until the first EC2 call. */
  startUpMs: number;
  /** From the first request for a fleet to the first look at one. */
  waitMs: number;
}

type Command = "apply" | "plan";
type Samples = Record<Command, Sample[]>;

interface Race {
  label: string;
  ours: Samples;
  peer: Samples | undefined;
}

async function sample(simulator: Simulator, work: () => Promise<unknown>): Promise<Sample> {
  simulator.resetCalls();
  const [measured] = await measure(work);
  const first = (action: Action): number | undefined => simulator.calls.find((call) => call.action === action)?.time;
  const [requestedAt, describedAt] = [first("RequestSpotFleet"), first("DescribeSpotFleetRequests")];
  return {
    ...measured,
    calls: callCount(simulator),
    startUpMs: (simulator.calls[0]?.time ?? measured.startedAt) - measured.startedAt,
    waitMs: requestedAt && describedAt ? describedAt - requestedAt : 0,
  };
}

async function runOurs(context: Context, size: number): Promise<Samples> {
  const { scratch } = context;
  const files = await writeSpecFiles(scratch, fleets(size));
  const applyOnce = (): Promise<Sample> =>
    withStack({}, async (stack) => {
      const applied = await sample(stack.simulator, () => cli(stack, scratch, "apply", files));
      ensureActive(stack.simulator, size);
      return applied;
    });
  // The fleets to plan are made first, so the server's code is warm for every counted run.
  const plan = await withStack({}, async (stack) => {
    await cli(stack, scratch, "apply", files);
    await stack.untilIdle();
    return repeat(context, size === 1 ? 15 : 7, () => {
      stack.emptyCaches();
      return sample(stack.simulator, () => cli(stack, scratch, "plan", "--detailed-exitcode", files));
    });
  });
  return { plan, apply: await repeat(context, size === 1 ? 5 : 3, applyOnce) };
}

function runPeer(context: Context, size: number): Promise<Samples> {
  return withPeer(context.scratch, async ({ tofu, configure, startOver }) => {
    await configure(fleets(size));
    const runs = await repeat(context, 3, async () => {
      const simulator = await startOver();
      const apply = await sample(simulator, () => tofu.mustRun("apply", "-auto-approve", "-parallelism=100"));
      ensureActive(simulator, size);
      const plan = await sample(simulator, () => tofu.mustRun("plan", "-detailed-exitcode", "-parallelism=100"));
      ensure(plan.calls >= size, "OpenTofu's plan did not read every fleet.");
      return { apply, plan };
    });
    return { apply: runs.map(({ apply }) => apply), plan: runs.map(({ plan }) => plan) };
  });
}

async function race(context: Context, size: number): Promise<Race> {
  const ours = await runOurs(context, size);
  const peer = context.peer ? await runPeer(context, size) : undefined;
  return { label: size === 1 ? "1 fleet" : `${size} fleets`, ours, peer };
}

function compare({ label, ours, peer }: Race, command: Command, key: "ms" | "peakBytes", factor: number): Verdict {
  const [format, what, better] = key === "ms" ? [duration, "time", "faster"] : [megabytes, "peak memory", "smaller"];
  const [mine, theirs] = [pluck(ours[command], key), peer && pluck(peer[command], key)];
  const ratio = theirs && median(theirs) / median(mine);
  return {
    work: `\`${command}\`, ${label}: ${what}`,
    ours: spread(mine, format),
    peer: theirs && spread(theirs, format),
    ratio: ratio === undefined ? undefined : times(ratio),
    target: `${factor}× ${better}`,
    met: ratio === undefined ? undefined : ratio >= factor,
  };
}

function details({ ours, peer }: Race): Table {
  const row = (tool: string, command: Command, samples: Sample[]): Table[number] => ({
    Command: `${tool} \`${command}\``,
    Runs: samples.length,
    Time: spread(pluck(samples, "ms"), duration),
    "Peak memory": spread(pluck(samples, "peakBytes"), megabytes),
    "EC2 calls": spread(pluck(samples, "calls"), count),
    "Server CPU": spread(pluck(samples, "serverCpuMs"), duration),
  });
  return (["plan", "apply"] as const).flatMap((command) => [
    row("spotkeeper", command, ours[command]),
    ...(peer ? [row("OpenTofu", command, peer[command])] : []),
  ]);
}

/** How much of each ratio is the peer's start-up and its fixed wait. Nothing is taken off our own time. */
function breakdown({ ours, peer }: Race, startUps: Partial<Record<Command, number>>): Table {
  if (!peer) return [];
  return (["plan", "apply"] as const).map((command) => {
    const [whole, mine] = [median(pluck(peer[command], "ms")), median(pluck(ours[command], "ms"))];
    const startUp = Math.min(startUps[command] ?? Number.POSITIVE_INFINITY, median(pluck(peer[command], "startUpMs")));
    const wait = median(pluck(peer[command], "waitMs"));
    const share = (ms: number): string => `${duration(ms)} (${Math.round((100 * ms) / whole)}%)`;
    return {
      "OpenTofu's time": `\`${command}\``,
      "Start-up": share(startUp),
      "Fixed wait": share(wait),
      "The rest": share(whole - startUp - wait),
      "Ratio without the wait": times((whole - wait) / mine),
      "Ratio without either": times((whole - wait - startUp) / mine),
    };
  });
}

export async function one(context: Context): Promise<Result> {
  const data = await race(context, 1);
  const startUp = (command: Command): number | undefined => data.peer && median(pluck(data.peer[command], "startUpMs"));
  return {
    verdicts: [
      compare(data, "plan", "ms", 30),
      compare(data, "plan", "peakBytes", 6),
      compare(data, "apply", "ms", 12),
    ],
    tables: [details(data), breakdown(data, {})],
    notes: [
      `A fleet has ${FLEET_SHAPE}. \`apply\` runs until it is active; \`plan\` finds no change.`,
      "Time and memory are those of the whole command: for OpenTofu, with its provider and after `init`. Memory is resident memory, sampled every 10 ms.",
      "Server CPU is the simulator's, and for spotkeeper also the local stack's, which is already running. It shares the cores with the command.",
      "Start-up is the time until OpenTofu's first EC2 call. The fixed wait is from its request for a fleet to its first look at it.",
      "Our `plan` compares with the stored record, which events and the scan keep current. OpenTofu's reads each fleet from EC2.",
    ],
    data,
    facts: { peerApplyStartUpMs: startUp("apply"), peerPlanStartUpMs: startUp("plan") },
  };
}

export async function hundred(context: Context): Promise<Result> {
  const size = context.quick ? 10 : 100;
  const data = await race(context, size);
  const { peerApplyStartUpMs: apply, peerPlanStartUpMs: plan } = context.facts;
  const [calls, peerCalls] = [pluck(data.ours.plan, "calls"), data.peer && pluck(data.peer.plan, "calls")];
  const callVerdict: Verdict = {
    work: `\`plan\`, ${data.label}: EC2 calls`,
    ours: spread(calls, count),
    peer: peerCalls && spread(peerCalls, count),
    target: "at most 10",
    met: Math.max(...calls) <= 10,
  };
  return {
    verdicts: [compare(data, "plan", "ms", 40), callVerdict, compare(data, "apply", "ms", 8)],
    tables: [details(data), breakdown(data, { apply, plan })],
    notes: [
      "OpenTofu runs at parallelism 100. Each of our plans starts with empty price and spec caches.",
      apply === undefined
        ? "Start-up is the time until OpenTofu's first EC2 call, which here includes some work for each fleet."
        : "Start-up is as measured for one fleet.",
    ],
    data,
    facts: { peerCallsPerFleet: peerCalls && median(peerCalls) / size },
  };
}
