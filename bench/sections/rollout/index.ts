// An image change of a fleet behind a target group, ours beside the peer's.
import { Worker } from "node:worker_threads";
import { sum } from "../../../src/lib/collections.ts";
import type { Context, Result } from "../../section.ts";
import { count, duration, minutes, type Table } from "../../support/tables.ts";
import { AFTERMATH_MS, type OurRun } from "./ours.ts";
import { type PeerRun, runPeer, SHORTENED } from "./peer.ts";
import { AWS_LIKE, bootMs, NEW_IMAGE, type Scenario, scenariosFor, type Trio, WARMUP_MS } from "./scenario.ts";
import type { Milestone, Truth } from "./truth.ts";
import { BATCHES, badImage, goodImage, timeTaken, underQuota } from "./verdicts.ts";

// Compiled beside the worker, which this file is bundled into.
const THREAD = new URL("rollout-thread.mjs", import.meta.url);

const STAGES: readonly { name: string; until: Milestone; delayMs: number }[] = [
  { name: "Launch", until: "launched", delayMs: AWS_LIKE.launchMs },
  { name: "Boot, until healthy in the target group", until: "ready", delayMs: bootMs(AWS_LIKE) },
  { name: "Warm-up", until: "outOfService", delayMs: WARMUP_MS },
  { name: "Drain", until: "shuttingDown", delayMs: AWS_LIKE.targetDrainMs },
  { name: "Shutdown, which the target leaves out", until: "terminated", delayMs: AWS_LIKE.terminateMs },
];

/** A stage ends when the last instance of its batch gets there, and the next stage begins then. */
function stagesOf({ outcome, reached }: Truth, size: number): Table {
  if (outcome?.image !== NEW_IMAGE) return [];
  const lastOfEachBatch = Array.from({ length: BATCHES }, (_, batch) => ((batch + 1) * size) / BATCHES - 1);
  const ends = lastOfEachBatch.flatMap((last) => STAGES.map(({ until }) => reached[until][last] ?? Number.NaN));
  const spans = ends.map((end, index) => end - (ends[index - 1] ?? 0));
  return STAGES.map(({ name, delayMs }, stage) => ({
    Stage: name,
    "Its delay": duration(delayMs),
    "Mean for a batch": duration(sum(spans.filter((_, index) => index % STAGES.length === stage)) / BATCHES),
  }));
}

function runInThread(scenario: Scenario): Promise<OurRun> {
  const thread = new Worker(THREAD, { workerData: scenario });
  return new Promise<OurRun>((resolve, reject) => {
    thread.on("message", resolve).on("error", reject);
    thread.on("exit", (code) => reject(new Error(`A rollout's thread ended with ${code} and no answer.`)));
  }).finally(() => thread.terminate());
}

/** Unlike `Promise.all`, it lets the rest end when one fails, so that no process is left behind. */
async function together<T extends readonly unknown[] | []>(runs: T): Promise<{ [K in keyof T]: Awaited<T[K]> }> {
  await Promise.allSettled(runs);
  return Promise.all(runs);
}

async function runEach<T>(scenarios: Trio<Scenario>, run: (scenario: Scenario) => Promise<T>): Promise<Trio<T>> {
  const runs = await together([run(scenarios.good), run(scenarios.underQuota), run(scenarios.badImage)]);
  return { good: runs[0], underQuota: runs[1], badImage: runs[2] };
}

function peerNotes({ good, underQuota }: Trio<PeerRun>): string[] {
  const { cancelledAfterMs } = good;
  return [
    `OpenTofu has \`create_before_destroy\` and \`wait_for_fulfillment\`. It runs in real time, so its instances boot in ${duration(bootMs(SHORTENED))} and shut down in ${duration(SHORTENED.terminateMs)}. Its time is from its request for the new fleet.`,
    ...(cancelledAfterMs === undefined
      ? []
      : [
          `It cancelled the old fleet ${duration(cancelledAfterMs)} after that request. Good instances that are ready sooner would leave no gap.`,
        ]),
    ...(underQuota.error ? [`Under the quota it said: ${underQuota.error}`] : []),
  ];
}

export async function rollout({ quick, peer: withPeer, scratch }: Context): Promise<Result> {
  const size = quick ? 20 : 200;
  const scenarios = scenariosFor(size);
  // All at once, each on a simulator of its own: OpenTofu mostly sleeps, and our clock does not depend on the load.
  const [ours, peer] = await together([
    runEach(scenarios, runInThread),
    withPeer ? runEach(scenarios, (scenario) => runPeer(scratch, scenario)) : undefined,
  ]);
  return {
    verdicts: [
      goodImage(scenarios.good, ours.good, peer?.good),
      underQuota(scenarios.underQuota, ours.underQuota, peer?.underQuota),
      badImage(scenarios.badImage, ours.badImage, peer?.badImage),
      timeTaken(ours.good, peer?.good),
    ],
    tables: [stagesOf(ours.good, size)],
    notes: [
      `One run of each, for ${size} instances behind a target group, under EC2's rate limits. Every figure is from the simulator's own state, read after each change to it. An instance counts until it is terminated.`,
      `spotkeeper runs on a virtual clock, on which Lambdas and calls take no time, and is watched for ${minutes(AFTERMATH_MS)} after the end. The bad image was launched ${ours.badImage.launchedNew} times in all.`,
      `The good image took ${count(ours.good.transitions)} state transitions and ${count(ours.good.calls)} calls to EC2 and the load balancer.`,
      ...(peer ? peerNotes(peer) : []),
    ],
    data: { size, delays: AWS_LIKE, peerDelays: SHORTENED, ours, peer },
  };
}
