// What must hold at the moment a write reaches EC2.
import { servingOf } from "../../../src/model/resource.ts";
import type { Input } from "../../../src/simulator/index.ts";
import { type Call, nameOf } from "../call.ts";
import type { Act, Holding } from "../ledger.ts";
import type { World } from "../world.ts";

const IDS = /["/]((?:sfr|sir|i|vol)-[0-9a-z-]+)(?=["/])/g;

/** Answers the fleets that the call is about. */
export function checkWrite(world: World, call: Call): Holding[] {
  const { ledger, timeline } = world;
  const { run, action, args } = call;
  const text = action.startsWith("Request") ? "" : JSON.stringify(args[0]);
  timeline.count("EC2 writes", action);
  timeline.add("ec2", `${action} by ${nameOf(run)} ${text}`);
  if (run.resource) checkNotPaused(world, call, run.resource);
  if (/Alarm/.test(action) && !/"AlarmNames?":\[?"spotkeeper\//.test(text))
    timeline.fail("foreign-untouched", `${nameOf(run)} sent ${action} for someone else's alarm.`);

  const targets = new Set<Holding>();
  for (const [, id = ""] of text.matchAll(IDS)) {
    const holding = ledger.behind(id);
    if (holding && (run.resource ?? holding.shape.resource) === holding.shape.resource) targets.add(holding);
    else timeline.fail("foreign-untouched", `${nameOf(run)} sent ${action} for ${id}, which is not its own.`);
  }
  for (const holding of targets) {
    if (!run.resource) checkNotPaused(world, call, holding.shape.resource);
    if (action.startsWith("Cancel")) holding.cancelSent = true;
    if (action === "ModifySpotFleetRequest") checkIgnored(world, call, holding);
  }
  return [...targets];
}

export function actOf({ records, climate }: World, { run, action }: Call, resource: string): Act {
  const known = records.knownTo(run, resource);
  const shownAt = (known?.basis?.readAt ?? run.startedAt) - climate.timings.staleReadMs;
  return {
    action,
    resource,
    shownAt,
    at: Date.now(),
    sweeping: !run.resource,
    deleting: Boolean(known?.record.deleting || known?.basis?.deleting),
  };
}

/** A pause cannot stop a Lambda that had read the record before it. */
function checkNotPaused({ records, timeline }: World, { run, action }: Call, resource: string): void {
  const never = Number.POSITIVE_INFINITY;
  const pausedSince = Math.min(records.current(resource)?.pausedSince ?? never, records.stackPausedSince ?? never);
  if (pausedSince < run.startedAt || records.knownTo(run, resource)?.record.paused)
    timeline.fail("paused", `${nameOf(run)} sent ${action} although ${resource} was paused.`);
}

function checkIgnored({ platform, records, timeline }: World, { run, args }: Call, { id, shape }: Holding): void {
  const { TargetCapacity } = args[0] as Input<"ModifySpotFleetRequest">;
  const known = records.knownTo(run, shape.resource)?.record;
  const serving = known && servingOf(known);
  // A rollout moves the capacity between fleets. That it ends where the autoscaler put it is checked at the end.
  if (!shape.autoscaled || TargetCapacity === undefined || serving?.id !== id || known?.rollout) return;
  if (shape.steering?.overrides && known?.external) return;
  if (TargetCapacity !== platform.simulator.fleet(id)?.targetCapacity)
    timeline.fail(
      "ignored-untouched",
      `An autoscaler owns the capacity of ${id}, and it was set to ${TargetCapacity}.`,
    );
}
