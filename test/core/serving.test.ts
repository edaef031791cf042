import { describe, test } from "vitest";
import { after, check, type Row } from "./outcome.ts";
import {
  ago,
  applied,
  BAD_IMAGE,
  CANCELLED,
  type Given,
  HOUR,
  inError,
  iso,
  MINUTE,
  NO_CAPACITY,
  NOW,
  patchTo,
  REPORT,
  running,
  SECOND,
  sized,
  starting,
  wrote,
} from "./support.ts";

const WAITS = { wait_for_fulfillment: true };
const LAUNCHING = ["old serving launching"];
const READY = ["old serving ready"];
const UPDATING = ["old serving updating"];
const overdue = { state: "launching", since: ago(10 * MINUTE) } as const;

describe("a first fleet", () => {
  test.each<Row>([
    ["it is launching while EC2 does not show it", starting(), { old: null }, { fleets: LAUNCHING, next: "wait" }],
    [
      "it is launching while it is submitted",
      starting(),
      { old: { state: "submitted" } },
      { fleets: LAUNCHING, next: "wait" },
    ],
    ["once it is active, its instances are read", starting(), {}, { fleets: LAUNCHING, next: "ReadBack" }],
    [
      "with its instances in view it is ready",
      starting(),
      { instances: true },
      { fleets: READY, settled: true, events: ["Ready"], next: "rest" },
    ],
    ["it needs no capacity to be ready", starting(), { old: { fulfilled: 0 }, instances: {} }, { fleets: READY }],
    [
      "with wait_for_fulfillment it needs all of it",
      starting({ spec: WAITS }),
      { old: { fulfilled: 3 }, instances: true },
      { fleets: LAUNCHING, settled: false },
    ],
    [
      "it does not settle while it has capacity and no instance is listed yet",
      starting(),
      { instances: {} },
      { settled: false, seconds: 1 },
    ],
    [
      "at its timeout it fails, and is kept",
      starting({ spec: WAITS, fleet: overdue }),
      { old: { fulfilled: 3 }, instances: true },
      { fleets: LAUNCHING, phase: "failed", failure: "Timeout", events: ["Failed"] },
    ],
    [
      "after its timeout it becomes ready by itself if EC2 catches up",
      after(starting({ spec: WAITS, fleet: overdue }), { old: { fulfilled: 3 }, instances: true }),
      { instances: true },
      { fleets: READY, phase: "active", failure: undefined },
    ],
    [
      "it does not time out while paused",
      starting({ spec: WAITS, fleet: overdue, paused: true }),
      { old: { fulfilled: 3 } },
      { failure: undefined, events: [] },
    ],
    [
      "an error fails it, and it is kept",
      starting(),
      { old: inError(BAD_IMAGE), instances: {} },
      { fleets: LAUNCHING, phase: "failed", failure: "BadImage" },
    ],
    [
      "a failure is announced once",
      after(starting(), { old: inError(BAD_IMAGE) }),
      { old: inError(BAD_IMAGE) },
      { events: [] },
    ],
    [
      "an error with no cause waits for the fleet's history",
      starting(),
      { old: inError(), instances: {} },
      { phase: "creating", next: "wait" },
    ],
    [
      "an error with no cause after 45 seconds fails it all the same",
      after(starting(), { old: inError() }),
      { later: 45 * SECOND, old: inError(), instances: {} },
      { failure: "FleetInError" },
    ],
    [
      "one that EC2 cancels before it was active fails, and is not healed",
      starting(),
      { old: { ...CANCELLED, cause: BAD_IMAGE } },
      { fleets: [], failure: "CancelledEarly", retryIn: undefined },
    ],
  ])("%s", check);
});

const TOMORROW = { valid_from: iso(NOW + 24 * HOUR) };
const scheduled = running({ spec: TOMORROW, fleet: { state: "scheduled", observed: undefined, timeline: {} } });
const SUBMITTED = { state: "submitted", fulfilled: 0 } as const;

describe("a fleet with valid_from in the future", () => {
  test.each<Row>([
    [
      "it is scheduled, and the resource settles",
      starting({ spec: TOMORROW }),
      { old: SUBMITTED, instances: {} },
      { fleets: ["old serving scheduled"], phase: "active", settled: true },
    ],
    [
      "its capacity is not waited for",
      starting({ spec: { ...TOMORROW, ...WAITS } }),
      { old: { fulfilled: 0 } },
      { fleets: ["old serving scheduled"] },
    ],
    [
      "it neither times out nor counts as short",
      scheduled,
      { later: HOUR, old: SUBMITTED },
      { serving: { state: "scheduled", timeline: { shortSince: undefined } }, next: "rest" },
    ],
    [
      "at its start it is launching, with the whole of its timeout",
      scheduled,
      { later: 24 * HOUR, old: SUBMITTED },
      { serving: { state: "launching", since: NOW + 24 * HOUR }, failure: undefined },
    ],
    [
      "it is ready at once if a read-back finds it started",
      scheduled,
      { later: 24 * HOUR, instances: true },
      { fleets: READY },
    ],
  ])("%s", check);
});

const SIX = { target_capacity: 6 };
const updating = (since: number, given: Given = {}) =>
  running({
    edit: SIX,
    fleet: { state: "updating", since, writes: wrote(patchTo({ ...given.spec, ...SIX }), "accepted", since) },
    ...given,
  });

describe("a ready fleet that is edited", () => {
  test.each<Row>([
    ["with no edit it stays ready, and nothing happens", running(), {}, { fleets: READY, next: "rest", events: [] }],
    [
      "a local edit is only stored",
      running({ edit: REPORT }),
      { instances: true },
      { serving: { state: "ready", applied: applied(REPORT) }, next: "rest", settled: true },
    ],
    [
      "an edit in place starts an update",
      running({ edit: SIX }),
      {},
      { serving: { state: "updating", applied: applied() }, next: "Modify old target_capacity=6" },
    ],
    [
      "an edit waits while EC2 is modifying the fleet",
      running({ edit: SIX }),
      { old: { state: "modifying" } },
      { fleets: UPDATING, next: "wait" },
    ],
    [
      "an edit waits while paused",
      running({ edit: SIX, paused: true }),
      { instances: true },
      { serving: { state: "ready", applied: applied() }, next: "rest", settled: false },
    ],
    [
      "the edit is applied once a read shows it",
      updating(NOW),
      { old: sized(6) },
      { serving: { state: "updating", applied: applied(SIX) }, next: "ReadBack" },
    ],
    [
      "the update ends with the instances in view",
      updating(NOW),
      { old: sized(6), instances: true },
      { fleets: READY, settled: true, events: ["Ready"] },
    ],
    [
      "with wait_for_fulfillment it lasts until the capacity is there",
      updating(NOW, { spec: WAITS }),
      { old: { ...sized(6), fulfilled: 4 }, instances: true },
      { fleets: UPDATING, next: "wait" },
    ],
    [
      "with wait_for_fulfillment an error fails it before the timeout",
      updating(NOW, { spec: WAITS }),
      { old: { ...sized(6), ...inError(NO_CAPACITY, 4) }, instances: true },
      { phase: "failed", failure: "NoCapacity" },
    ],
    [
      "it fails at the update timeout",
      updating(ago(2 * MINUTE), { spec: { timeouts: { update: "2m" } } }),
      { old: { state: "modifying" }, instances: true },
      { phase: "failed", failure: "Timeout" },
    ],
    [
      "a write that is due gets its chance before the timeout",
      updating(ago(HOUR)),
      {},
      { next: "Modify old target_capacity=6", failure: undefined },
    ],
  ])("%s", check);
});
