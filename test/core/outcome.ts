// Runs one pass of `reconcile` on frozen inputs, and a second if it asks for the instances' health. Then puts the
// outcome in the few words that the tables use.
import { expect } from "vitest";
import { specAt } from "../../src/core/fleet/writes.ts";
import { newestPolicy } from "../../src/core/goal.ts";
import { nextMove } from "../../src/core/next.ts";
import { type Outcome, reconcile } from "../../src/core/reconcile.ts";
import { conditionsOf } from "../../src/core/status/conditions.ts";
import { failureOf } from "../../src/core/status/failure.ts";
import { hasSettled, phaseOf } from "../../src/core/status/phase.ts";
import type { World } from "../../src/core/world.ts";
import { candidateOf, EMPTY_OUTBOX, type Resource, servingOf } from "../../src/model/resource.ts";
import type { Patch } from "../../src/model/writes.ts";
import type { Settings } from "../../src/spec/index.ts";
import { withHealth } from "./look.ts";
import { frozen, type Read, world } from "./support.ts";

function changesIn({ target, settings, tags }: Patch, resource: Resource, seen: World): string {
  const written: Settings = specAt(target, resource, seen);
  const ofSettings = settings.map((name) => (typeof written[name] === "object" ? name : `${name}=${written[name]}`));
  const ofTags = Object.entries(tags).map(([key, value]) => (value === null ? `-${key}` : `+${key}=${value}`));
  return [...ofSettings, ...ofTags].join(" ");
}

function inWords({ next, resource }: Outcome, seen: World): string {
  if (next.do !== "task") return next.do;
  const { task } = next;
  if (task.step === "Modify") return `Modify ${task.token} ${changesIn(task.patch, resource, seen)}`;
  if (task.step === "Cancel") return `Cancel ${task.token}${task.terminate ? "" : ", keeping instances"}`;
  if (task.step === "Drain") return `Drain ${task.token} ${task.job}`;
  if (task.step === "Terminate") return `Terminate ${task.ids.join(" ")}`;
  return "token" in task ? `${task.step} ${task.token}` : task.step;
}

export function pass(given: Resource, read: Read = {}) {
  const seen = world(given, read);
  const first = reconcile(frozen(given), seen);
  const { health } = read;
  const looks = health !== false && inWords(first, seen) === "CheckHealth";
  const last = looks ? reconcile(frozen(first.resource), withHealth(seen, health)) : first;
  // A count that has moved is read back before any wait. The tables say what follows that, and `recounts` whether it does.
  const resource = { ...last.resource, recount: undefined };
  const next = last.resource.recount ? nextMove(resource, seen) : last.next;
  const failure = failureOf(resource, newestPolicy(resource, seen), seen.now);
  const conditions = conditionsOf(resource, failure);
  return {
    next: inWords({ next, resource }, seen),
    recounts: inWords(last, seen) === "ReadBack" && last.resource.recount === true,
    seconds: next.do === "wait" ? next.seconds : undefined,
    patch: next.do === "task" && next.task.step === "Modify" ? next.task.patch : undefined,
    fleets: resource.fleets.map(({ token, role, state }) => `${token} ${role} ${state}`),
    departures: resource.departures.map(({ state, ids }) => `${state} ${ids.join(" ")}`),
    phase: phaseOf(resource),
    settled: hasSettled(resource),
    failure: failure?.reason,
    retryIn: failure?.retryAt && failure.retryAt - seen.now,
    drift: resource.drift?.reason,
    /** Without `Capacity`, which comes with nearly every change. */
    events: resource.outbox.events.map(({ reason }) => reason).filter((reason) => reason !== "Capacity"),
    conditions: Object.fromEntries(conditions.map(({ type, status, reason }) => [type, `${status} ${reason}`])),
    messages: Object.fromEntries(conditions.map(({ type, message }) => [type, message])),
    serving: servingOf(resource),
    candidate: candidateOf(resource),
    record: resource,
  };
}

/** The record as it is saved after these passes. */
export function after(given: Resource, ...reads: Read[]): Resource {
  return reads.reduce((current, read) => ({ ...pass(current, read).record, outbox: EMPTY_OUTBOX }), given);
}

export type Row = [
  title: string,
  given: Resource,
  read: Read,
  expected: Partial<Record<keyof ReturnType<typeof pass>, unknown>>,
];

export function check(...[, given, read, expected]: Row) {
  expect(pass(given, read)).toMatchObject(expected);
}
