// We never take ready capacity below the floor, and never end an instance that has not drained. Judged from the
// simulator's instances alone.
import type { InstanceView } from "../../../src/simulator/index.ts";
import { SECOND } from "../clock.ts";
import type { Act, Holding } from "../ledger.ts";
import type { World } from "../world.ts";
import { wantedRange } from "./wanted.ts";

interface Life {
  holding: Holding;
  view: InstanceView;
  readySince?: number;
  firstReadyAt?: number;
  /** When something other than us ended its readiness. */
  lostAt?: number;
  /** When we took it out of service, and whether a read could show that it was ready then. */
  takenOut?: { at: number; wasReady: boolean };
}

/** The warm-up, and the look that starts it. One that is drained before then need not be called back. */
const WARMUP_MS = 20 * SECOND;

const isUp = ({ state }: InstanceView): boolean => state === "running" || state === "pending";

export class Service {
  private readonly lives = new Map<string, Life>();
  private readonly world: () => World;
  private acting: Act | undefined;

  constructor(world: () => World) {
    this.world = world;
  }

  /** Whatever happens to instances during `perform` is this act's doing. */
  during<T>(act: Act | undefined, perform: () => T): T {
    this.acting = act;
    try {
      return perform();
    } finally {
      this.acting = undefined;
    }
  }

  follow(ids: readonly string[]): void {
    const taken = ids.flatMap((id) => this.update(id) ?? []);
    for (const { life, act } of taken) this.checkFloor(life, act);
  }

  /** Answers the instance if an act of ours has just taken its readiness, or the chance to put it back. */
  private update(id: string): { life: Life; act: Act } | undefined {
    const { platform, ledger } = this.world();
    const view = platform.simulator.instance(id);
    const holding = this.lives.get(id)?.holding ?? ledger.behind(id);
    if (!view || !holding) return undefined;
    const before = this.lives.get(id) ?? { holding, view };
    const isReady = view.ready && (holding.shape.attachment !== "cluster" || view.ecsStatus === "ACTIVE");
    const life: Life = { ...before, view, readySince: isReady ? (before.readySince ?? Date.now()) : undefined };
    this.lives.set(id, life);
    if (isReady) {
      life.firstReadyAt ??= Date.now();
      return undefined;
    }

    // One that has its notice before it is healthy is never ready, but looks it to whoever missed the event.
    if (view.noticed && life.firstReadyAt === undefined) life.lostAt ??= Date.now();
    const hasEnded = isUp(before.view) && !isUp(view);
    const act = this.actBehind(life, before.view);
    // A notice reaches us only as an event, which may be lost, so such an instance counts for as long as it runs.
    const wasCounted =
      before.readySince !== undefined || (before.view.noticed && before.lostAt !== undefined && hasEnded);
    // What a delete took is the user's own doing, and can be as hidden by a stale read as any other loss.
    if (wasCounted && (!act || act.deleting)) life.lostAt = Date.now();
    if (!act) return undefined;
    const wasReady = before.readySince !== undefined && before.readySince <= this.visibleAt(act);
    const isOut = act.action.startsWith("Deregister") || view.ecsStatus === "DRAINING";
    const mayWarm = holding.shape.warms && (before.readySince ?? 0) > this.visibleAt(act) - WARMUP_MS;
    if (isOut && !hasEnded) life.takenOut = { at: Date.now(), wasReady: wasReady && !mayWarm };
    if (hasEnded) this.checkDrained(before, view, act);
    const couldReturn = hasEnded && before.takenOut?.wasReady === true && !before.view.noticed;
    return wasReady || couldReturn ? { life, act } : undefined;
  }

  private actBehind({ holding, view }: Life, before: InstanceView): Act | undefined {
    if (view.endedBy === "scale-in" && !before.noticed) return holding.lastResize;
    const isEc2s = view.endedBy === "interruption" || view.endedBy === "crash" || (view.noticed && isUp(view));
    return !isEc2s && this.acting?.resource === holding.shape.resource ? this.acting : undefined;
  }

  /** What began before this was in the decision's read, however new the instance. */
  private visibleAt({ shownAt }: Act): number {
    const { timings, behaviour } = this.world().climate;
    return shownAt - timings.visibilityLagMs - (behaviour.automaticTagLagMs ?? 0);
  }

  private checkFloor({ holding, view }: Life, act: Act): void {
    const { shape } = holding;
    // Ending the instance of a request that we have already cancelled only finishes that cancel.
    if (act.deleting || act.sweeping || holding.cancelledByUs) return;
    // A spec that has expired wants no instances.
    if (Date.now() >= (shape.expiresAt ?? Number.POSITIVE_INFINITY)) return;
    const world = this.world();
    // Once another one-time fleet's jobs are ending, or it has served and lost them, nothing is wanted in their place.
    const hasLostJobs = ({ live, firstLaunchAt, hasInstances, createdAt }: Holding): boolean =>
      live ? firstLaunchAt !== undefined && !hasInstances : createdAt > holding.createdAt;
    const isOver = (one: Holding): boolean =>
      one.hasFinishedAJob || (Boolean(shape.jobMs) && one.hasServed && hasLostJobs(one));
    if (world.ledger.of(shape.resource).some((one) => one !== holding && isOver(one))) return;
    const seemsReady = ({ readySince, lostAt, view }: Life): boolean =>
      readySince !== undefined || (lostAt !== undefined && (lostAt >= act.shownAt || (view.noticed && isUp(view))));
    const left = [...this.lives.values()].filter((one) => one.holding.shape === shape && seemsReady(one)).length;
    const floor = wantedRange(world, shape).least - (shape.batches?.unavailable ?? 0);
    world.timeline.count("checked", "ready instances taken away");
    if (left < floor)
      world.timeline.fail(
        "no-gap",
        `${act.action} took ${view.id}, which leaves ${left} ready, under the floor of ${floor}.`,
      );
  }

  private checkDrained({ holding, firstReadyAt, takenOut, view: was }: Life, view: InstanceView, act: Act): void {
    const { attachment, drainSeconds } = holding.shape;
    const hasServed = firstReadyAt !== undefined && firstReadyAt <= this.visibleAt(act) && !was.noticed;
    if (attachment === "none" || !hasServed || act.sweeping || (act.deleting && drainSeconds === 0)) return;
    const { timeline, climate } = this.world();
    timeline.count("checked", "instances ended after draining");
    const isDrained =
      drainSeconds > 0
        ? Date.now() >= (takenOut?.at ?? Date.now()) + drainSeconds * SECOND
        : !(attachment === "cluster" ? view.endedWithTasks : view.endedWhileRegistered);
    // Such a fleet may have put it back since the read.
    const mayBeBack = climate.behaviour.fleetRegistersAgain && takenOut !== undefined;
    if (!isDrained && !mayBeBack) timeline.fail("drain-first", `${act.action} ended ${view.id} before it had drained.`);
  }
}
