import { describe, expect, test } from "vitest";
import { backoffAfter, type Pace } from "../../src/core/backoff.ts";
import { failCandidate, failModify, failToObserve, failValidation } from "../../src/core/failures.ts";
import { needsExplaining } from "../../src/core/fleet/deadline.ts";
import { hasSettled, phaseOf } from "../../src/core/status/phase.ts";
import type { Serving } from "../../src/model/fleet.ts";
import type { Observed } from "../../src/model/observation.ts";
import { type Resource, servingOf } from "../../src/model/resource.ts";
import { NO_WRITES } from "../../src/model/writes.ts";
import { after, check, type Row } from "./outcome.ts";
import {
  ago,
  BAD_IMAGE,
  backoff,
  blocked,
  CANCELLED,
  candidate,
  type Fields,
  frozen,
  HOUR,
  handedOver,
  LEASE,
  MINUTE,
  NO_CAPACITY,
  NOW,
  observed,
  patchTo,
  REPORT,
  REPRICED,
  replacing,
  retiring,
  running,
  SECOND,
  sized,
  starting,
  world,
} from "./support.ts";

describe("backoffs", () => {
  test.each<[title: string, pace: Pace, earlierAttempts: number, pause: number]>([
    ["a failed generation is first tried again after a minute", "slow", 0, MINUTE],
    ["its pause doubles", "slow", 2, 4 * MINUTE],
    ["its pause is at most an hour", "slow", 20, HOUR],
    ["failed upkeep is first tried again after two seconds", "quick", 0, 2 * SECOND],
    ["the pause of upkeep doubles", "quick", 2, 8 * SECOND],
    ["the pause of upkeep is at most fifteen minutes", "quick", 20, 15 * MINUTE],
    ["the pause between recreations triples", "recreation", 2, 18 * SECOND],
    ["the pause between recreations is at most ten minutes", "recreation", 20, 10 * MINUTE],
  ])("%s", (_, pace, attempts, pause) => {
    const previous = attempts > 0 ? backoff(NOW, attempts) : undefined;
    expect(backoffAfter(previous, NO_CAPACITY, NOW, pace)).toMatchObject({
      attempts: attempts + 1,
      retryAt: NOW + pause,
    });
  });

  test.each<[title: string, pace: Pace, endedAgo: number, attempts: number]>([
    ["a recreated fleet that lasts fifteen minutes starts afresh", "recreation", 15 * MINUTE, 1],
    ["one that lasts less does not", "recreation", 14 * MINUTE, 6],
    ["other backoffs are not forgotten with time", "slow", HOUR, 6],
  ])("%s", (_, pace, endedAgo, attempts) => {
    expect(backoffAfter(backoff(ago(endedAgo), 5), NO_CAPACITY, NOW, pace).attempts).toBe(attempts);
  });
});

const SIX = { target_capacity: 6 };
const modify = (token: string, fields: Fields) => ({ step: "Modify", token, patch: patchTo(fields) }) as const;
const NEW = { token: "new" };
const healing = (fleet: Partial<Serving>) =>
  frozen(running({ fleet, beside: [candidate("built", {}, { purpose: "heal" })] }));
const building = frozen(running({ edit: REPRICED, beside: [candidate("built", REPRICED)] }));
const updating = frozen(
  running({ edit: SIX, fleet: { state: "updating", since: NOW, writes: { ...NO_WRITES, tries: 3 } } }),
);

describe("a step that fails", () => {
  test.each<[string, Resource, object]>([
    [
      "a cause that can pass blocks the generation for a minute",
      failCandidate(building, NEW, NO_CAPACITY, NOW),
      { failure: { state: "blocked", retryAt: NOW + MINUTE }, fleets: [{ token: "old" }] },
    ],
    [
      "any other cause blocks it until someone acts",
      failCandidate(building, NEW, BAD_IMAGE, NOW),
      { failure: { state: "blocked", retryAt: undefined } },
    ],
    [
      "a retry that fails waits twice as long",
      failCandidate({ ...building, failure: { ...backoff(NOW), state: "retrying" } }, NEW, NO_CAPACITY, NOW),
      { failure: { attempts: 2, retryAt: NOW + 2 * MINUTE } },
    ],
    [
      "the failure of an earlier candidate's step changes nothing",
      failCandidate(building, { token: "older" }, BAD_IMAGE, NOW),
      building,
    ],
    [
      "a lost fleet's successor is tried again soon, whatever the cause",
      failCandidate(healing({ observed: observed(CANCELLED) }), NEW, BAD_IMAGE, NOW),
      { backoffs: { recreate: { retryAt: NOW + 2 * SECOND } } },
    ],
    [
      "a stuck fleet's successor is tried again slowly",
      failCandidate(healing({}), NEW, BAD_IMAGE, NOW),
      { backoffs: { recreate: { retryAt: NOW + MINUTE } } },
    ],
    [
      "a spec that breaks today's rules is blocked, and counts as validated",
      failValidation(running({ edit: SIX, validatedGeneration: 1 }), BAD_IMAGE, NOW),
      { validatedGeneration: 2, failure: { state: "blocked" } },
    ],
    [
      "a refused edit blocks its generation, and ends the update",
      failModify(updating, modify("old", SIX), BAD_IMAGE, NOW),
      { failure: { state: "blocked" }, fleets: [{ state: "ready", writes: { tries: 0 } }] },
    ],
    [
      "a refused repair only backs off",
      failModify(running(), modify("old", {}), BAD_IMAGE, NOW),
      { backoffs: { repair: { retryAt: NOW + 2 * SECOND } } },
    ],
    [
      "so does a refusal to go back, while the failure that led to it stands",
      failModify(running({ spec: SIX, failure: blocked() }), modify("old", {}), BAD_IMAGE, NOW),
      { backoffs: { repair: { retryAt: NOW + 2 * SECOND } }, failure: blocked() },
    ],
    [
      "a successor that cannot be changed is given up",
      failModify(replacing(), modify("new", SIX), BAD_IMAGE, NOW),
      { failure: { state: "blocked" }, fleets: [{ role: "serving" }, { role: "retiring" }] },
    ],
  ])("%s", (_, resource, expected) => expect(resource).toMatchObject(expected));
});

const failed = (edit: Fields, retryAt?: number) =>
  running({ edit, failure: blocked(retryAt), settled: { generation: 2, token: "old" } });
const repairing = (retryAt: number) => running({ backoffs: { repair: backoff(retryAt) } });

describe("trying again", () => {
  test.each<Row>([
    [
      "a failed replacement is not tried early",
      failed(REPRICED, NOW + SECOND),
      {},
      { candidate: undefined, seconds: 1 },
    ],
    ["it is tried when it is due", failed(REPRICED, NOW), {}, { next: "BuildLaunchSpecs fresh", phase: "replacing" }],
    ["a failed edit in place is tried when it is due", failed(SIX, NOW), {}, { next: "Modify old target_capacity=6" }],
    [
      "a failure that cannot pass is never tried",
      failed(REPRICED),
      { later: 24 * HOUR },
      { next: "rest", phase: "failed" },
    ],
    [
      "a retry that works clears the failure",
      handedOver(retiring("cancelling"), { failure: { ...blocked(NOW), state: "retrying" } }),
      { old: CANCELLED, instances: true },
      { phase: "active", failure: undefined },
    ],
    [
      "a retry with nothing left to send clears the failure too",
      failed(REPORT, NOW),
      { instances: true },
      { phase: "active", failure: undefined },
    ],
    [
      "a repair waits for its backoff, and the resource stays active",
      repairing(NOW + 4 * SECOND),
      { old: sized(1) },
      { seconds: 4, phase: "active" },
    ],
    [
      "a repair is sent when its backoff ends",
      repairing(NOW),
      { old: sized(1) },
      { next: "Modify old target_capacity=4" },
    ],
    [
      "an edit does not wait for a repair's backoff",
      running({ edit: SIX, backoffs: { repair: backoff(NOW + HOUR) } }),
      {},
      { next: "Modify old target_capacity=6" },
    ],
    ["a fleet in line forgets the backoff", repairing(NOW + HOUR), {}, { record: { backoffs: { repair: undefined } } }],
  ])("%s", check);
});

function unread(given: Resource, upkeep: "observe" | "readBack", times: number): Resource {
  return times === 0 ? given : unread(failToObserve(frozen(given), upkeep, NO_CAPACITY, NOW), upkeep, times - 1);
}
const held = running({ edit: {}, lease: LEASE });

describe("when EC2 cannot be read", () => {
  test.each<[string, Resource, { failed: boolean; leased: boolean }]>([
    ["two failed reads are only retried", unread(held, "observe", 2), { failed: false, leased: true }],
    [
      "the third fails the resource, and leaves it to the scan",
      unread(held, "observe", 3),
      { failed: true, leased: false },
    ],
    ["so does the third failed read-back", unread(held, "readBack", 3), { failed: true, leased: false }],
    [
      "a rollout goes on without its read-backs",
      unread(replacing({ lease: LEASE, rollout: { since: NOW } }), "readBack", 3),
      { failed: false, leased: true },
    ],
    ["one good read ends the failure", after(unread(held, "observe", 3), {}), { failed: false, leased: false }],
    [
      "only a good read-back ends a failure to read back",
      after(unread(held, "readBack", 3), {}),
      { failed: true, leased: false },
    ],
  ])("%s", (_, resource, expected) => {
    expect({ failed: phaseOf(resource) === "failed" && hasSettled(resource), leased: !!resource.lease }).toEqual(
      expected,
    );
  });
});

describe("whether a fleet's history is worth a call", () => {
  test.each<[string, Resource, Partial<Observed>, boolean]>([
    ["not for a fleet that is only short", starting(), { fulfilled: 0 }, false],
    ["for a fleet in error", running(), { activity: "error" }, true],
    ["for a fleet that died while launching", starting(), CANCELLED, true],
    ["not for a fleet that died later", running(), CANCELLED, false],
    [
      "not for one that died during an update",
      running({ fleet: { state: "updating", since: ago(HOUR) } }),
      CANCELLED,
      false,
    ],
    ["for a fleet that is overdue", starting({ fleet: { since: ago(HOUR) } }), {}, true],
    ["not once its failure is on record", starting({ fleet: { since: ago(HOUR), problem: NO_CAPACITY } }), {}, false],
  ])("%s", (_, resource, read, expected) => {
    const fleet = servingOf(resource);
    expect(fleet && needsExplaining(resource, fleet, observed(read), world(resource))).toBe(expected);
  });
});
