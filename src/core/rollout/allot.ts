// A rollout is this function. From the wanted capacity and the instances, it gives the instances to take out of service,
// those to put back, and each fleet's target. Going back is the same, with the old fleet as the head.
import { type Hold, SLACK } from "../../model/capacity.ts";
import { headHold, mayLetEc2Choose, oldHold } from "./holds.ts";
import { floorOf, type Group, isStaying, type Member, type Situation, unitsOf, withStanding } from "./situation.ts";

export interface Allotment {
  leave: Member[];
  recall: Member[];
  /** By token. Undefined leaves a fleet at its own wanted capacity. */
  holds: Map<string, Hold | undefined>;
}

export function allot(situation: Situation): Allotment {
  const recall = toRecall(situation);
  const leave = recall.length > 0 ? [] : toLeave(situation);
  const after = withStanding(withStanding(situation, recall, "returning"), leave, "leaving");
  const holds = new Map(after.old.map((group) => [group.token, oldHold(group, after)]));
  if (after.head) holds.set(after.head.token, headHold(after.head, after, holds));
  return { leave, recall, holds };
}

/** Instances that have not been terminated yet go back into service as soon as they are needed. */
function toRecall(situation: Situation): Member[] {
  const { head, old, wanted, forfeit = 0 } = situation;
  const isLeaving = ({ standing }: Member): boolean => standing === "leaving";
  const ofHead = head?.members ?? [];
  const own = enough(
    ofHead.filter((one) => isLeaving(one) && !one.outdated),
    wanted.total - forfeit - unitsOf(ofHead.filter(isStaying)),
  );

  const all = [...ofHead, ...old.toReversed().flatMap(({ members }) => members)];
  const serving = all.filter(({ standing }) => standing === "ready" || standing === "returning");
  const others = all.filter((one) => isLeaving(one) && one.wasReady && !own.includes(one));
  const needed = enough(others, floorOf(situation) - unitsOf(serving) - unitsOf(own));
  // A fleet that can only go whole comes back whole.
  const whole = old.filter(({ divisible, token }) => !divisible && needed.some((one) => one.token === token));
  return [...new Set([...own, ...needed, ...whole.flatMap(({ members }) => members.filter(isLeaving))])];
}

function enough(members: readonly Member[], units: number): Member[] {
  let missing = units;
  return members.filter((member) => {
    const isNeeded = missing > SLACK;
    missing -= member.units;
    return isNeeded;
  });
}

/**
 * The one rule: a ready instance goes only if the ready units left are at least the floor. One that is not ready goes
 * first, but also only in exchange for ready capacity, unless its fleet has failed: it may be about to recover.
 */
function toLeave(situation: Situation): Member[] {
  const { head, old } = situation;
  const floor = floorOf(situation);
  const mayRecover = new Set([
    ...old.flatMap(({ side, members }) =>
      members.filter((one) => side !== "discarded" || one.standing === "returning" || one.warming),
    ),
    ...(head?.members.filter(({ outdated }) => outdated) ?? []),
  ]);
  const isReady = ({ standing }: Member): boolean => standing === "ready";
  // No instance goes in exchange for one that is worse off, so the floor holds at each of these levels.
  const levels = [
    isReady,
    (member: Member): boolean => isReady(member) || (isStaying(member) && member.warming === true),
    (member: Member): boolean => isReady(member) || (isStaying(member) && mayRecover.has(member)),
  ];
  const all = [...(head?.members ?? []), ...old.flatMap(({ members }) => members)];
  const tallies = levels.map((counts) => ({ counts, left: unitsOf(all.filter(counts)) }));

  const offered = [...old.filter((group) => mayShrink(group, situation)).flatMap(lotsOf), ...outdatedLots(situation)];
  const taken = offered.filter((lot) => {
    const costs = tallies.map((tally) => ({ tally, units: unitsOf(lot.filter(tally.counts)) }));
    if (costs.some(({ tally, units }) => units > 0 && tally.left - units < floor - SLACK)) return false;
    for (const { tally, units } of costs) tally.left -= units;
    return true;
  });
  if (taken.length > 0) return taken.flat();
  const excesses = [head, old.find(({ side }) => side === "serving")].map((group) =>
    group && !mayLetEc2Choose(group, situation) ? excessOf(group, situation, unitsOf(all.filter(isReady))) : [],
  );
  return excesses.find((excess) => excess.length > 0) ?? [];
}

/** The serving fleet gives way a whole batch at a time. `max_unavailable` lets it make the first move. */
function mayShrink({ side, hold }: Group, { isBatchReady, unavailable, head }: Situation): boolean {
  return side !== "serving" || isBatchReady || (unavailable > 0 && !hold && head?.hasStarted === true);
}

/** What can go on its own: each instance, or all at once where the fleet cannot be resized. */
function lotsOf({ members, divisible }: Group): Member[][] {
  const staying = inOrder(members.filter(isStaying));
  return divisible ? staying.map((member) => [member]) : [staying];
}

/** Other fleets go first. But they wait for ready instances, so one that is outdated and unready does not wait for them. */
function outdatedLots({ head, old, isBatchReady }: Situation): Member[][] {
  if (!head || !isBatchReady) return [];
  const isDue = (one: Member): boolean => (old.length > 0 ? one.standing === "unready" : isStaying(one));
  return inOrder(head.members.filter((one) => one.outdated && isDue(one))).map((member) => [member]);
}

/** On-Demand instances go last, so that the dependable part of the capacity is never short. */
function inOrder(members: readonly Member[]): Member[] {
  const rank = ({ standing, warming, onDemand }: Member): number =>
    (standing === "ready" ? 4 : warming || standing === "returning" ? 2 : 0) + (onDemand ? 1 : 0);
  return members.toSorted((a, b) => rank(a) - rank(b));
}

/** A fleet's own scale-in. It takes from the market that has too much, and leaves all of the wanted capacity ready. */
function excessOf(
  { hold, members, endsExcess, own, cover }: Group,
  { wanted, forfeit = 0 }: Situation,
  ready: number,
): Member[] {
  const staying = members.filter(isStaying);
  if (!hold?.keepsExcess || !endsExcess || staying.some((one) => one.outdated)) return [];
  const onDemand = unitsOf(staying.filter((one) => one.onDemand));
  const spare = {
    onDemand: onDemand - own.onDemand - cover,
    spot: unitsOf(staying) - onDemand - (own.total - own.onDemand),
    all: unitsOf(staying) - own.total + forfeit,
    ready: ready - Math.max(wanted.total, own.total) + forfeit,
  };
  return inOrder(staying).filter(({ units, onDemand, standing }) => {
    const limits = [
      onDemand ? "onDemand" : "spot",
      "all",
      // One that was called back is needed, and may never have stopped serving.
      ...(standing === "unready" ? [] : (["ready"] as const)),
    ] as const;
    if (limits.some((limit) => spare[limit] < units - SLACK)) return false;
    for (const limit of limits) spare[limit] -= units;
    return true;
  });
}
