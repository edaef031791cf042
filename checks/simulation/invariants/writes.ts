// What must hold at the moment a write reaches EC2.
import { servingOf } from "../../../src/model/resource.ts";
import type { Input } from "../../../src/simulator/index.ts";
import { type Call, nameOf } from "../call.ts";
import { SECOND } from "../clock.ts";
import type { Holding } from "../ledger.ts";
import type { World } from "../world.ts";

const IDS = /"((?:sfr|sir|i|vol)-[0-9a-z-]+)"/g;
const WITHDRAWS = /^(Cancel|Terminate|Deregister)/;

/** Answers the fleets that the call is about. */
export function checkWrite(world: World, call: Call): Holding[] {
  const { ledger, timeline } = world;
  const { run, action, args } = call;
  const text = action.startsWith("Request") ? "" : JSON.stringify(args[0]);
  timeline.count("EC2 writes", action);
  timeline.add("ec2", `${action} by ${nameOf(run)} ${text}`);
  if (run.resource) checkNotPaused(world, call, run.resource);

  const targets = new Set<Holding>();
  for (const [, id = ""] of text.matchAll(IDS)) {
    const holding = ledger.behind(id);
    if (holding && (run.resource ?? holding.shape.resource) === holding.shape.resource) targets.add(holding);
    else timeline.fail("foreign-untouched", `${nameOf(run)} sent ${action} for ${id}, which is not its own.`);
  }
  for (const holding of targets) {
    if (!run.resource) checkNotPaused(world, call, holding.shape.resource);
    if (WITHDRAWS.test(action)) checkWithdrawal(world, call, holding);
    if (action === "ModifySpotFleetRequest") checkIgnored(world, call, holding);
  }
  return [...targets];
}

/** Notes what a write that EC2 accepted did. */
export function noteWrite({ action }: Call, targets: readonly Holding[]): void {
  for (const holding of targets) {
    if (action === "DeregisterTargets") holding.deregisteredAt ??= Date.now();
    if (action.startsWith("Cancel") && !holding.live) holding.cancelledByUs = true;
  }
}

/** A pause cannot stop a Lambda that had read the record before it. */
function checkNotPaused({ records, timeline }: World, { run, action }: Call, resource: string): void {
  const pausedSince = records.current(resource)?.pausedSince ?? Number.POSITIVE_INFINITY;
  if (pausedSince < run.startedAt || records.knownTo(run, resource)?.record.paused)
    timeline.fail("paused", `${nameOf(run)} sent ${action} although ${resource} was paused.`);
}

function checkIgnored({ platform, records, timeline }: World, { run, args }: Call, { id, shape }: Holding): void {
  const { TargetCapacity } = args[0] as Input<"ModifySpotFleetRequest">;
  const known = records.knownTo(run, shape.resource)?.record;
  const serving = known && servingOf(known);
  if (!shape.autoscaled || TargetCapacity === undefined || serving?.id !== id) return;
  if (TargetCapacity !== platform.simulator.fleet(id)?.targetCapacity)
    timeline.fail(
      "ignored-untouched",
      `An autoscaler owns the capacity of ${id}, and it was set to ${TargetCapacity}.`,
    );
}

/**
 * A serving fleet leaves service, by a cancel or by being deregistered, only for a delete or a fulfilled successor.
 * What changed after the read that the decision rests on cannot have been known.
 */
function checkWithdrawal(world: World, call: Call, old: Holding): void {
  const { ledger, records, timeline, climate } = world;
  const known = records.knownTo(call.run, old.shape.resource);
  if (!old.wasReady || old.cancelledByUs || known?.record.deleting || known?.basis?.deleting) return;
  const shownAt = (known?.basis?.readAt ?? Date.now()) - climate.timings.staleReadMs;
  if (old.runningSince === undefined || old.runningSince > shownAt) return;

  if (old.deregisteredAt === undefined) {
    const family = ledger.of(old.shape.resource);
    const covers = (next: Holding): boolean =>
      next.fulfilled || (!next.cancelledByUs && (next.fulfilledUntil ?? 0) >= shownAt);
    timeline.count("checked", "withdrawals of a serving fleet");
    if (!family.slice(family.indexOf(old) + 1).some(covers))
      timeline.fail("no-gap", `${call.action} took ${old.id} out of service, and no replacement was fulfilled.`);
  }
  if (call.action !== "DeregisterTargets") checkDrained(world, old, shownAt);
}

function checkDrained({ ledger, timeline, climate }: World, old: Holding, shownAt: number): void {
  const drainMs = old.shape.drainSeconds * SECOND;
  if (drainMs === 0 || !old.live) return;
  timeline.count("checked", "cancels after draining");
  if (old.deregisteredAt !== undefined) {
    if (Date.now() < old.deregisteredAt + drainMs)
      timeline.fail("drain-first", `${old.id} was cancelled before its draining time was over.`);
    return;
  }
  const { visibilityLagMs } = climate.timings;
  const visibleBy = shownAt - drainMs - visibilityLagMs - (climate.behaviour.automaticTagLagMs ?? 0);
  if (ledger.running(old).some((one) => one.launchedAt < visibleBy && one.targetGroupArns.length > 0))
    timeline.fail("drain-first", `${old.id} was cancelled with its instances still in their target group.`);
}
