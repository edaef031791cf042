// What a seed fixes for a whole run: how EC2 behaves, and which faults are about.
import { type Behaviour, DEFAULT_TIMINGS, type Timings } from "../../src/simulator/index.ts";
import { SECOND } from "./clock.ts";
import type { Dice } from "./dice.ts";

/** The most likely that each fault gets, for one call, invocation or event. */
const HIGHEST_RATES = {
  crash: 0.03,
  lostReply: 0.05,
  throttle: 0.05,
  serverError: 0.05,
  stall: 0.02,
  doubleDelivery: 0.15,
  dropEvent: 0.9,
  doubleEvent: 0.3,
  delayEvent: 0.5,
} as const;

export type Rates = Record<keyof typeof HIGHEST_RATES, number>;

export interface Climate {
  timings: Timings;
  behaviour: Partial<Behaviour>;
  pageSize: number;
  latencyMs: number;
  rates: Rates;
}

export function chooseClimate(dice: Dice): Climate {
  // Leaving kinds out lets the others get deep: with all of them at once, little ever succeeds.
  const rates = Object.entries(HIGHEST_RATES).map(([kind, most]) => [
    kind,
    dice.chance(0.5) ? Number((most * dice.fraction()).toFixed(3)) : 0,
  ]);
  return {
    timings: chooseTimings(dice),
    behaviour: chooseBehaviour(dice),
    pageSize: dice.pick([2, 5, 1000, 1000, 1000]),
    latencyMs: dice.pick([5, 30, 150]),
    rates: Object.fromEntries(rates),
  };
}

/** An EC2 that stays slower than the shortest timeout in a spec is a fault that has not stopped. */
export function calmTimings(timings: Timings): Partial<Timings> {
  const { visibilityLagMs, launchMs, launchIntervalMs, pendingMs, bootMs, targetHealthyMs, staleReadMs } = timings;
  return {
    pendingMs: Math.min(pendingMs, SECOND),
    bootMs: Math.min(bootMs, 2 * SECOND),
    targetHealthyMs: Math.min(targetHealthyMs, 2 * SECOND),
    staleReadMs: Math.min(staleReadMs, 8 * SECOND),
    visibilityLagMs: Math.min(visibilityLagMs, 8 * SECOND),
    launchMs: Math.min(launchMs, 5 * SECOND),
    launchIntervalMs: Math.min(launchIntervalMs, SECOND),
  };
}

function chooseTimings(dice: Dice): Timings {
  const sometimes = (probability: number, mostMs: number): number =>
    dice.chance(probability) ? dice.span(500, mostMs) : 0;
  return {
    ...DEFAULT_TIMINGS,
    activationMs: dice.span(200, 6 * SECOND),
    launchMs: dice.span(300, 20 * SECOND),
    launchIntervalMs: sometimes(0.25, 4 * SECOND),
    pendingMs: dice.span(100, 10 * SECOND),
    bootMs: dice.span(100, 40 * SECOND),
    modifyMs: dice.span(200, 6 * SECOND),
    terminateMs: dice.span(200, 6 * SECOND),
    interruptionNoticeMs: dice.span(SECOND, 120 * SECOND),
    historyLagMs: sometimes(0.4, 30 * SECOND),
    visibilityLagMs: sometimes(0.4, 120 * SECOND),
    staleReadMs: dice.chance(0.12) ? dice.between(10 * SECOND, 120 * SECOND) : sometimes(0.45, 8 * SECOND),
    targetHealthyMs: dice.span(500, 15 * SECOND),
    targetDrainMs: dice.span(500, 15 * SECOND),
    taskDrainMs: dice.span(500, 30 * SECOND),
  };
}

function chooseBehaviour(dice: Dice): Partial<Behaviour> {
  const either = (): boolean => dice.chance(0.5);
  return {
    omittedExcessPolicy: dice.pick(["fleet", "default"]),
    modifyKeepsExcessPolicy: dice.chance(0.8),
    refuseRepeatedCancel: either(),
    refuseCancelWhileSubmitted: either(),
    unknownIdFailsBatch: either(),
    spentRequestFleet: dice.pick(["cancelled", "active"]),
    tokenOutlivesCancel: dice.chance(0.8),
    refusalUsesToken: either(),
    reorderLists: either(),
    priceFormat: dice.pick(["as-sent", "trimmed", "six-decimals"]),
    fillLaunchDefaults: either(),
    capitaliseNoTermination: either(),
    echoInstanceTags: either(),
    emptyFirstPage: dice.chance(0.15),
    automaticTagLagMs: dice.chance(0.2) ? dice.span(500, 8 * SECOND) : 0,
    lagHidesFromWrites: either(),
    shortageShowsAs: dice.pick(["error", "pending"]),
    scaleInOverlooksTerminations: dice.pick(["never", "when-lowering", "always"]),
    scaleInWaitsForNotice: dice.chance(0.2),
    warnsOfEveryTermination: dice.chance(0.2),
    fleetRegistersAgain: dice.chance(0.15),
    bootingTargetState: dice.pick(["initial", "unhealthy"]),
    launchesOnDemandInError: dice.chance(0.8),
    scaleInEndsOnDemand: dice.chance(0.8),
    errorLingersMs: dice.chance(0.15) ? dice.span(SECOND, 120 * SECOND) : 0,
    classicDraining: either(),
    classicRefusesUnregistered: either(),
  };
}
