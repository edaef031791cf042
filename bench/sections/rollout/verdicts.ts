import type { Verdict } from "../../section.ts";
import { duration, minutes } from "../../support/tables.ts";
import type { PeerRun } from "./peer.ts";
import { AWS_LIKE, bootMs, NEW_IMAGE, OLD_IMAGE, type Scenario, SURGE_PERCENT, WARMUP_MS } from "./scenario.ts";
import type { Truth } from "./truth.ts";

const TIME_FACTOR = 1.2;
export const BATCHES = 100 / SURGE_PERCENT;
const BATCH_MS = AWS_LIKE.launchMs + bootMs(AWS_LIKE) + WARMUP_MS + AWS_LIKE.targetDrainMs;

export function goodImage({ size }: Scenario, ours: Truth, peer?: PeerRun): Verdict {
  const most = size + size / BATCHES;
  const describe = (run: Truth): string =>
    `${lost(run, size)}, at most ${run.mostInstances} instances, ${run.endedWhileRegistered} ended while registered`;
  return {
    work: `Good image, \`max_surge: ${SURGE_PERCENT}%\``,
    ours: hasRolled(ours) ? describe(ours) : `${describe(ours)}; ${ending(ours)}`,
    peer: peer && describe(peer),
    target: `no ready unit lost, at most ${most} instances, none ended while registered`,
    met: hasRolled(ours) && ours.leastReady >= size && ours.mostInstances <= most && ours.endedWhileRegistered === 0,
  };
}

export function underQuota({ size, quota }: Scenario, ours: Truth, peer?: PeerRun): Verdict {
  return {
    work: `The same under a quota of ${quota} instances' vCPUs`,
    ours: `${lost(ours, size)}; ${ending(ours)}`,
    peer: peer && `${lost(peer, size)}; ${exit(peer)}, and ${ending(peer)}`,
    target: "succeeds",
    met: hasRolled(ours) && ours.leastReady >= size,
  };
}

export function badImage({ size }: Scenario, ours: Truth, peer?: PeerRun): Verdict {
  const most = size / BATCHES;
  const describe = (run: Truth): string => `${lost(run, size)}, at most ${run.mostNew} bad instances`;
  // Without a bad instance, nothing was tried.
  const isBack = ours.mostNew > 0 && ours.outcome?.image === OLD_IMAGE;
  return {
    work: "An image that fails health checks",
    ours: `${describe(ours)}; ${ending(ours)}`,
    peer: peer && `${describe(peer)}; ${exit(peer)}, and ${ending(peer)}`,
    target: `no ready unit lost, at most ${most} bad instances at a time, back by itself`,
    met: isBack && ours.leastReady >= size && ours.mostNew <= most,
  };
}

export function timeTaken(ours: Truth, peer?: PeerRun): Verdict {
  const idealMs = BATCHES * BATCH_MS;
  const ms = hasRolled(ours) ? ours.outcome?.ms : undefined;
  const peerMs = peer?.outcome && hasRolled(peer) ? peer.outcome.ms - peer.startUpMs : undefined;
  // Rounded up, so that a near miss never prints as its target.
  const factor = (taken: number): string => (Math.ceil((100 * taken) / idealMs) / 100).toFixed(2);
  return {
    work: "Time for the good image",
    ours: ms === undefined ? ending(ours) : `${minutes(ms)}, ${factor(ms)}×`,
    peer: peer && (peerMs === undefined ? ending(peer) : `${duration(peerMs)} at its shorter delays, in one batch`),
    target: `within ${TIME_FACTOR}× of ${BATCHES} × (launch + boot + warm-up + drain) = ${minutes(idealMs)}`,
    met: ms !== undefined && ms <= TIME_FACTOR * idealMs,
  };
}

function hasRolled({ outcome }: Truth): boolean {
  return outcome?.image === NEW_IMAGE;
}

function lost({ leastReady }: Truth, size: number): string {
  return `${Math.max(0, size - leastReady)} ready units lost`;
}

function exit({ succeeded }: PeerRun): string {
  return succeeded ? "`apply` succeeds" : "`apply` fails";
}

function ending({ outcome, readyAtEnd, fleetsAtEnd }: Truth): string {
  if (!outcome) return `it ends with ${readyAtEnd} ready in ${fleetsAtEnd} ${fleetsAtEnd === 1 ? "fleet" : "fleets"}`;
  return `${outcome.image === NEW_IMAGE ? "done" : "back on the old image"} after ${minutes(outcome.ms)}`;
}
