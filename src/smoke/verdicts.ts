// What readings of a fleet prove. A point whose setting did not come about gets no value, never a guess.
import { FLEET_TAG } from "../backends/spot-fleet/traits.ts";
import type { Answers } from "./points.ts";
import type { Reading } from "./probe-fleet.ts";

const NO_ON_DEMAND = { value: null, saw: "No On-Demand instance was running." };

export function isInShortage({ activity, spot }: Reading): boolean {
  return activity === "error" && spot.length === 0;
}

/** `before` and `after` a capped fleet was asked for an On-Demand unit. */
export function launchInError(before: Reading, after: Reading, inTime: string): Answers["launchesOnDemandInError"] {
  const missed = [before, after].find((reading) => !isInShortage(reading));
  if (missed) return noShortage(missed);
  return after.onDemand.length > 0
    ? { value: true, saw: "One was launched while the fleet was in error." }
    : { value: false, saw: `None was launched ${inTime}, while the fleet was in error.` };
}

/** `capped` is the last reading under the cap, and `last` came `waitedMs` after the first with a Spot instance. */
export function lingering(capped: Reading, last: Reading, waitedMs: number): Answers["errorLingersMs"] {
  if (!isInShortage(capped)) return noShortage(capped);
  if (last.spot.length === 0) return { value: null, saw: "No Spot instance was launched once the cap was lifted." };
  const launch = "after a modify lifted the cap and a Spot instance was launched";
  return last.activity === "error"
    ? { value: null, saw: `The fleet was still in error ${Math.round(waitedMs / 1000)} s ${launch}.` }
    : { value: waitedMs, saw: `The activity was ${last.activity} that long ${launch}.` };
}

function noShortage({ activity, spot }: Reading): { value: null; saw: string } {
  if (spot.length > 0) return { value: null, saw: "Spot launched in spite of the cap. Try a dearer --small-type." };
  return { value: null, saw: `Under the price cap the activity was ${activity ?? "absent"}, not error.` };
}

export function counting({ config, spot, onDemand }: Reading): Answers["fulfilledIncludesOnDemand"] {
  if (onDemand.length === 0) return NO_ON_DEMAND;
  const { FulfilledCapacity: all = 0, OnDemandFulfilledCapacity: part = 0 } = config;
  const saw = `With ${spot.length} Spot and ${onDemand.length} On-Demand running, it was ${all}, and OnDemandFulfilledCapacity ${part}.`;
  const isTelling = part === onDemand.length && (all === spot.length || all === spot.length + part);
  return { value: isTelling ? all > spot.length : null, saw };
}

/** `listed` is what `DescribeSpotFleetInstances` gave, by which the stack finds an instance that has no tag. */
export function tagging(
  { onDemand: [instance] }: Reading,
  fleetId: string,
  listed: readonly string[],
): Answers["tagsOnDemandWithFleet"] {
  if (!instance) return NO_ON_DEMAND;
  const { id } = instance.facts;
  const value = instance.tags[FLEET_TAG] === fleetId;
  const listing = listed.includes(id) ? "lists it" : "does not list it";
  return { value, saw: `${id} ${value ? "has" : "lacks"} the tag, and DescribeSpotFleetInstances ${listing}.` };
}

/** `before` and `after` the On-Demand target went to 0. */
export function scalingIn(before: Reading, after: Reading, inTime: string): Answers["scaleInEndsOnDemand"] {
  const id = before.onDemand[0]?.facts.id;
  if (!id) return NO_ON_DEMAND;
  const value = after.onDemand.length === 0;
  return { value, saw: `${id} ${value ? "was terminated" : `was not terminated ${inTime}`}.` };
}

export function keepsPolicy({ config }: Reading): boolean {
  return config.ExcessCapacityTerminationPolicy?.toLowerCase() === "notermination";
}

/** `last` was read after the fleet's only instance was terminated. */
export function spending({ state, spot }: Reading, inTime: string): Answers["spentRequestFleet"] {
  if (spot.length > 0) return { value: null, saw: "The fleet still had an instance." };
  if (state === "active") return { value: "active", saw: `It did not end ${inTime} of losing its only instance.` };
  return { value: state?.startsWith("cancelled") ? "cancelled" : null, saw: `Its state was ${state ?? "not shown"}.` };
}
