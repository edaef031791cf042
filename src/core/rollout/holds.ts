// The target that a rollout gives each fleet. An old fleet keeps its excess, so that we choose which instances end.
import { sum } from "../../lib/collections.ts";
import { type Capacity, type Hold, SLACK } from "../../model/capacity.ts";
import { floorOf, type Group, isStaying, type Member, readyUnitsOf, type Situation, unitsOf } from "./situation.ts";

/** Nothing is left of it but to cancel it whole, which needs no resize. */
export function isSpent({ side, members }: Group, { head, wanted, isBatchReady }: Situation): boolean {
  return !members.some(isStaying) && (side !== "serving" || (isBatchReady && head?.target === wanted.total));
}

export function oldHold(group: Group, situation: Situation): Hold | undefined {
  if (!group.divisible || isSpent(group, situation)) return group.hold;
  const staying = group.members.filter(isStaying);
  const total = Math.max(Math.floor(unitsOf(staying) + SLACK), neededOf(group, situation));
  const owesRoom = situation.isBatchReady && total < group.target;
  if (!group.hold && !owesRoom && !group.members.some(isLeaving)) return undefined;
  if (group.side === "serving" && total >= group.own.total) {
    // Under `report`, nothing else takes back the room of a target that someone has raised.
    const isHeld = owesRoom || isShedding(group, situation);
    return isHeld ? { ...group.own, cover: group.cover, keepsExcess: true } : undefined;
  }

  const onDemand = Math.floor(unitsOf(staying.filter((one) => one.onDemand)) + SLACK);
  const cover = Math.min(group.cover, onDemand);
  return { total: total - cover, onDemand: onDemand - cover, cover, keepsExcess: true };
}

/** The head gets whatever room the old fleets leave under the ceiling. It is never lowered to make room. */
export function headHold(
  head: Group,
  situation: Situation,
  holds: ReadonlyMap<string, Hold | undefined>,
): Hold | undefined {
  const { wanted, old } = situation;
  if (!head.divisible) return undefined;
  const room = ceilingOf(situation) - sum(old.map((group) => roomTakenBy(group, holds.get(group.token))));
  const share = Math.min(wanted.total, Math.max(head.hold?.total ?? wanted.total, Math.floor(room + SLACK)));

  const outdated = old.length > 0 ? [] : head.members.filter((one) => one.outdated && isStaying(one));
  const part = partOf(wanted, share, head.cover);
  // It may have more than its share, from someone else or from before the sides swapped. Those instances are wanted in the end.
  const isAhead = share < wanted.total && hasExcess(head.members, part, part.cover);
  const keepsExcess = outdated.length > 0 || isAhead || isShedding(head, situation);
  if (share === wanted.total && !keepsExcess) return undefined;

  // Within one fleet, the surge is asked for on top, and the fleet itself replaces what is terminated.
  const unitsIn = (members: readonly Member[], onDemand: boolean): number =>
    Math.ceil(unitsOf(members.filter((one) => one.onDemand === onDemand)) - SLACK);
  const extraSpot = Math.min(surgeOf(situation), unitsIn(outdated, false));
  // Spot instances keep their share of it until they are gone.
  const spotOnItsWay = unitsIn([...outdated, ...head.members.filter((one) => !isStaying(one))], false);
  const asked = (head.hold?.onDemand ?? 0) - wanted.onDemand;
  const roomOnDemand = Math.min(surgeOf(situation) - extraSpot, Math.max(0, asked, surgeOf(situation) - spotOnItsWay));
  const extraOnDemand = Math.min(roomOnDemand, unitsIn(outdated, true));
  return {
    ...part,
    total: part.total + extraSpot + extraOnDemand,
    onDemand: part.onDemand + extraOnDemand,
    keepsExcess,
  };
}

/** A share of the wanted capacity, with its share of the On-Demand units. */
export function partOf(wanted: Capacity, total: number, cover: number): Hold {
  const onDemand = total === 0 ? 0 : Math.ceil((wanted.onDemand * total) / wanted.total);
  return { total, onDemand, cover: Math.min(cover, total - onDemand), keepsExcess: false };
}

function isLeaving({ standing }: Member): boolean {
  return standing === "leaving";
}

/** Until EC2 has seen the last of them end, its own policy would end another in their place. */
function isShedding(group: Group, situation: Situation): boolean {
  const { hold, members, endsExcess, cover, own: wanted } = group;
  if (!hold) return members.some(isLeaving);
  if (mayLetEc2Choose(group, situation)) return false;
  const asked = Math.max(hold.total, group.drains ? (group.asked ?? 0) : 0);
  const isLeftLower = group.leftAt !== undefined && hasExcess(members, { ...wanted, total: group.leftAt }, cover);
  const mayHaveExcess = hold.keepsExcess && (group.hasUnlisted || isLeftLower);
  if (endsExcess && (asked > wanted.total || mayHaveExcess)) return true;
  const isEnding = hold.keepsExcess ? !members.every(isStaying) : members.some(isLeaving);
  return isEnding || (endsExcess && hasExcess(members, wanted, cover));
}

/** EC2 would end an instance of a market that has too many, even while the other is short. */
function hasExcess(members: readonly Member[], { total, onDemand }: Capacity, cover: number): boolean {
  const hasSpare = (isOnDemand: boolean, target: number): boolean => {
    const market = members.filter((one) => isStaying(one) && one.onDemand === isOnDemand);
    const spare = unitsOf(market) - target;
    return market.some(({ units }) => units <= spare + SLACK);
  };
  return hasSpare(true, onDemand + cover) || hasSpare(false, total - onDemand);
}

/** With nothing to drain and all of the wanted capacity ready, any instance may go, and EC2's strategy picks best. */
export function mayLetEc2Choose(
  { drains, isStopped, hasUnlisted, members, own, cover }: Group,
  situation: Situation,
): boolean {
  const { onDemand, total } = own;
  const spot = unitsOf(members.filter((one) => !one.onDemand));
  const spareOnDemand = unitsOf(members) - spot - onDemand - cover;
  if (situation.endsOnDemand && members.some((one) => one.onDemand && one.units <= spareOnDemand + SLACK)) return false;
  const hasBothMarkets =
    spot + (situation.forfeit ?? 0) + SLACK >= total - onDemand && unitsOf(members) - spot + SLACK >= onDemand;
  return (
    !drains &&
    !isStopped &&
    !hasUnlisted &&
    hasBothMarkets &&
    total >= floorOf(situation) &&
    members.every(({ standing }) => standing === "ready")
  );
}

/** The serving fleet goes on asking for what the others do not make up yet. A fleet that has had its day asks for no more. */
function neededOf(group: Group, situation: Situation): number {
  if (group.side !== "serving") return 0;
  const others = [situation.head, ...situation.old.filter((other) => other !== group)].filter(
    (other) => other !== undefined,
  );
  const missing = Math.ceil(floorOf(situation) - readyUnitsOf(others) - SLACK);
  const room = ceilingOf(situation) - sum(others.map((other) => roomTakenBy(other, other.hold)));
  return Math.max(0, Math.min(missing, group.own.total, Math.max(group.hold?.total ?? group.target, Math.floor(room))));
}

/** An instance takes room until it is terminated, and so does a request that is still open. */
function roomTakenBy({ side, divisible, target, members, cover, hasStarted }: Group, hold: Hold | undefined): number {
  // One that serves nothing and can only go whole waits for its successor, which must not wait for its room.
  if (side === "serving" && !divisible && members.length > 0 && !members.some(isStaying)) return 0;
  return hold && hasStarted ? Math.max(target, hold.total, unitsOf(members) - cover) : target;
}

/** An edit that also lowers the capacity does not shrink the old fleet before anything new is ready. */
function ceilingOf(situation: Situation): number {
  const untouched = situation.old.find(({ side, hold }) => side === "serving" && !hold);
  return Math.max(situation.wanted.total, untouched?.target ?? 0) + surgeOf(situation);
}

/** The limits must leave room for the heaviest thing that has to go, or nothing ever could. */
function surgeOf({ surge, unavailable, head, old }: Situation): number {
  const lots = old.flatMap(({ members, divisible }) =>
    divisible ? members.map(({ units }) => units) : unitsOf(members),
  );
  const outdated = head?.members.filter((one) => one.outdated).map(({ units }) => units) ?? [];
  return [...lots, ...outdated].reduce((most, units) => Math.max(most, Math.ceil(units - SLACK) - unavailable), surge);
}
