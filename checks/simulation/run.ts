// One seed: users and faults for a few virtual minutes, then calm, convergence and silence.
import type { Item } from "../../src/runtime/table.ts";
import { calmTimings } from "./climate.ts";
import { installClock, MINUTE, SECOND, sleep } from "./clock.ts";
import { startDemand } from "./demand.ts";
import { Dice } from "./dice.ts";
import { requestAsAnotherTool } from "./foreign.ts";
import { findUnfinished } from "./invariants/convergence.ts";
import { checkOutput } from "./invariants/output.ts";
import { furnish, Outside } from "./outside.ts";
import { restore, suitsTheRunbook } from "./restore.ts";
import type { Sabotage } from "./sabotage.ts";
import { firstWish } from "./specs.ts";
import { Timeline, type Totals, type Violation } from "./timeline.ts";
import { act, adopt, putRight, send, turnSwitch } from "./users.ts";
import { createWorld, type World } from "./world.ts";

/** Longer than any late event, second delivery or Lambda retry that the faults left behind. */
const AFTERMATH_MS = 4 * MINUTE;
/** The longest backoff is an hour. */
const PATIENCE_MS = 150 * MINUTE;

export interface RunOptions {
  sabotage?: Sabotage;
  /** Keeps the timeline of a seed that passes too. */
  trace?: boolean;
  verbose?: boolean;
}

export interface Outcome {
  seed: number;
  violation?: Violation;
  totals: Totals;
  timeline: string[];
}

export async function runSeed(seed: number, { sabotage, trace, verbose = false }: RunOptions = {}): Promise<Outcome> {
  const dice = new Dice(seed);
  const timeline = new Timeline();
  const clock = installClock(dice.split());
  // The state machine's engine throws for every path that it reads. A replay keeps the stacks.
  const { stackTraceLimit } = Error;
  if (!trace) Error.stackTraceLimit = 0;
  try {
    const world = createWorld(dice.split(), timeline, sabotage);
    await clock
      .drive(play(world, dice.split(), dice.split()), () => timeline.violation !== undefined)
      .catch((error) => timeline.fail("harness", error instanceof Error ? String(error.stack) : String(error)));
    timeline.close();
    world.platform.close();
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
    await clock.uninstall();
  }
  const { violation, totals } = timeline;
  return { seed, violation, totals, timeline: violation || trace ? timeline.lines(verbose) : [] };
}

async function play(world: World, dice: Dice, demand: Dice): Promise<void> {
  const { timeline, climate, platform } = world;
  timeline.add("run", JSON.stringify(climate));
  for (const shape of world.shapes) timeline.add("run", JSON.stringify(shape));
  if (climate.timings.staleReadMs > 0) timeline.count("faults", "runs with stale reads");
  if (climate.timings.visibilityLagMs > 0) timeline.count("faults", "runs with ids not yet visible");
  // These calls come all at once, and each needs what the last has made.
  platform.simulator.control.setBehaviour({ lagHidesFromWrites: false });
  furnish(platform.simulator);
  const foreign = world.shapes
    .filter(({ isImported }) => isImported)
    .map((shape) => {
      // An import does not wait for fulfilment, so this wish is always an edit.
      const wish = { ...firstWish(dice, shape), waits: true };
      return { shape, wish, id: requestAsAnotherTool(platform.simulator, shape, wish, dice.id()) };
    });
  platform.simulator.control.setBehaviour(climate.behaviour);
  await sleep(5 * MINUTE);

  for (const { shape, wish, id } of foreign) await adopt(world, shape, wish, id);
  const backup = await storm(world, dice, demand);
  timeline.add("run", "The faults stop.");
  if (world.records.stackPausedSince !== undefined) await turnSwitch(world, "resume");
  for (const shape of world.shapes) {
    if (world.submissions.intent(shape.resource)?.paused) await send(world, shape, "resume", { verb: "resume" });
  }
  await converge(world);
  await stayQuiet(world);
  // A backup with no stack item is from before anything ran.
  if (dice.chance(0.15) && backup.some(({ pk }) => pk === "stack"))
    await restore(world, backup, dice.chance(0.6) && (await suitsTheRunbook(world)));
  checkOutput(timeline, "execution history", JSON.stringify(platform.executions()));
  checkOutput(timeline, "published events", JSON.stringify(platform.cloud.publishedEvents));
}

/** Answers the table as it was at some moment. */
async function storm(world: World, dice: Dice, demand: Dice): Promise<Item[]> {
  let backup: Item[] = [];
  const outside = new Outside(world, dice.split());
  const requests: Promise<void>[] = [];
  const scans: Promise<unknown>[] = [];
  let schedule = setTimeout(
    function scan(): void {
      // A scan that a fault ends has no caller to tell.
      scans.push(Promise.allSettled([world.platform.cloud.scan()]));
      schedule = setTimeout(scan, MINUTE);
    },
    dice.between(0, MINUTE),
  );

  const steered = world.shapes.filter(({ steering }) => steering);
  const stops = steered.map((shape) => startDemand(world, demand, shape, requests));

  const outsideShare = dice.pick([0.2, 0.5, 0.6]);
  for (let move = 0, moves = dice.between(4, 12); move < moves; move++) {
    if (dice.chance(1 / Math.max(1, move))) backup = world.platform.table.backUp();
    if (move > 0 && dice.chance(outsideShare)) outside.disturb();
    else requests.push(act(world, dice, dice.pick(world.shapes)));
    await sleep(dice.chance(0.45) ? dice.span(5, 3 * SECOND) : dice.span(3 * SECOND, 80 * SECOND));
  }
  if (dice.chance(outside.isLasting ? 0.4 : 0.05)) await sleep(dice.between(MINUTE, 8 * MINUTE));
  // At a round for each scan, a fight takes this long to pass the limit.
  if (outside.hasRival && dice.chance(0.5)) await sleep(25 * MINUTE);

  if (steered.length > 0) await sleep(demand.between(0, 4 * MINUTE));

  for (const stop of stops) stop();
  clearTimeout(schedule);
  world.faults.active = false;
  outside.relent();
  await Promise.all([...requests, ...scans]);
  return backup;
}

/** The scan's interval is a setting. Stretching it here skips the many scans that only sit out a backoff. */
async function converge(world: World): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  await scanAndWait(world, AFTERMATH_MS);
  // By then every schedule has fired, and every override with an end has expired.
  if (world.shapes.some(({ steering }) => steering)) await scanAndWait(world, 3 * MINUTE);
  world.platform.simulator.control.setTimings(calmTimings(world.climate.timings));
  let reapplies = 2 * world.shapes.length;
  for (let waitMs = MINUTE; ; waitMs = Math.min(2 * waitMs, 15 * MINUTE)) {
    await scanAndWait(world, waitMs);
    const unfinished = await firstUnfinished(world);
    if (!unfinished) return;
    if (Date.now() >= deadline) return world.timeline.fail(unfinished.invariant, unfinished.message);
    for (const shape of world.shapes) if (reapplies > 0 && (await putRight(world, shape))) reapplies--;
  }
}

async function stayQuiet(world: World): Promise<void> {
  // One scan may still have to store what the last execution could not yet see, or clear up after a delete.
  await sleep(5 * MINUTE);
  const executions = world.platform.executions().length;
  await scanAndWait(world, MINUTE);
  // Only a scan that leaves the resource to no execution confirms its scaling.
  if (world.platform.executions().length > executions) await scanAndWait(world, MINUTE);
  world.timeline.add("run", "Everything has converged, and must now be quiet.");
  world.mustBeQuiet = true;
  await scanAndWait(world, MINUTE);
  const unfinished = await firstUnfinished(world);
  if (unfinished) world.timeline.fail(unfinished.invariant, `After converging: ${unfinished.message}`);
}

async function scanAndWait({ platform }: World, ms: number): Promise<void> {
  await platform.cloud.scan();
  await sleep(ms);
}

async function firstUnfinished(world: World): Promise<Violation | undefined> {
  for (const shape of world.shapes) {
    const unfinished = await findUnfinished(world, shape);
    if (unfinished) return unfinished;
  }
  const [busy] = world.platform.running();
  return busy && { invariant: "quiet", message: `The execution ${busy.name} is still running.` };
}
