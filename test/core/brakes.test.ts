import { describe, expect, test } from "vitest";
import { backoffOrStop } from "../../src/core/backoff.ts";
import { submitted, urged } from "../../src/core/commands.ts";
import { followStack, paused, resumed } from "../../src/core/pause.ts";
import type { Repairs } from "../../src/model/repairs.ts";
import type { Resource } from "../../src/model/resource.ts";
import { after, check, type Row } from "./outcome.ts";
import {
  AUTOSCALED,
  ago,
  applied,
  BAD_IMAGE,
  backoff,
  blocked,
  CANCELLED,
  candidate,
  type Given,
  HOUR,
  hash,
  inError,
  MINUTE,
  NO_CAPACITY,
  NOW,
  REPORT,
  REPRICED,
  replacing,
  retiring,
  running,
  SECOND,
  sized,
  starting,
  WORKED,
} from "./support.ts";

const SERVES = ["old serving ready"];

describe("a fleet that has worked and has long been in error", () => {
  const stuckOn = (cause: object) =>
    running({ fleet: { timeline: { ...WORKED, error: { since: ago(HOUR), cause: { ...NO_CAPACITY, ...cause } } } } });
  test.each<Row>([
    ["is kept for a shortage", stuckOn({ isShortage: true }), { old: inError(undefined, 3) }, { fleets: SERVES }],
    [
      "is kept, and reported, for what needs the user",
      stuckOn(BAD_IMAGE),
      { old: inError(undefined, 3) },
      { fleets: SERVES, drift: "FleetInError" },
    ],
    [
      "is replaced for an unknown cause",
      stuckOn({ isUnknown: true }),
      { old: inError(undefined, 3) },
      { candidate: { purpose: "heal" } },
    ],
    [
      "is not replaced again once that has been given up",
      {
        ...stuckOn({ isUnknown: true }),
        drift: { reason: "FleetInError", message: "" },
        backoffs: { recreate: backoff(undefined) },
      },
      { old: inError(undefined, 3) },
      { fleets: SERVES },
    ],
    [
      "is still recreated when it is then cancelled",
      {
        ...stuckOn({ isUnknown: true }),
        drift: { reason: "FleetInError", message: "" },
        backoffs: { recreate: backoff(undefined) },
      },
      { old: CANCELLED },
      { candidate: { purpose: "heal" } },
    ],
  ])("%s", check);
});

test.each([
  { cause: NO_CAPACITY, tried: 500, retries: true },
  { cause: { ...NO_CAPACITY, isUnknown: true }, tried: 6, retries: true },
  { cause: { ...NO_CAPACITY, isUnknown: true }, tried: 7, retries: false },
  { cause: BAD_IMAGE, tried: 0, retries: false },
])("after $tried tries, $cause is retried: $retries", ({ cause, tried, retries }) => {
  expect(backoffOrStop(backoff(NOW, tried), cause, NOW, "slow").retryAt !== undefined).toBe(retries);
});

describe("a fleet that EC2 has never shown", () => {
  const first = (given: Given = {}) => after(starting(given), { old: null });
  const unseen = { token: "new", id: "sfr-new", observed: undefined, inService: false, calledAt: ago(10 * MINUTE) };
  const failed = (fleet: Resource["fleets"][number]) =>
    running({
      edit: REPRICED,
      failure: blocked(ago(SECOND)),
      settled: { generation: 2, token: "old" },
      beside: [fleet],
    });
  const givenUp = retiring("retired", { ...unseen, applied: applied(REPRICED) });
  test.each<Row>([
    [
      "is reported, and no other is made",
      first(),
      { old: null, later: HOUR, instances: {} },
      { fleets: ["old serving launching"], failure: "FleetNotShown" },
    ],
    [
      "gives way to the user's next submission",
      first({ submittedAt: NOW }),
      { old: null, later: HOUR, instances: {} },
      { candidate: { purpose: "heal" } },
    ],
    [
      "does not while its instances run",
      first({ submittedAt: NOW }),
      { old: null, later: HOUR, instances: true },
      { candidate: undefined },
    ],
    [
      "holds back the retry of its generation",
      failed(retiring("cancelling", unseen)),
      { new: null },
      { candidate: undefined, phase: "failed", conditions: { CleanedUp: "False FleetNotShown" } },
    ],
    [
      "is not cancelled before its instances have been looked for",
      failed(givenUp),
      { new: null },
      { next: "ReadBack" },
    ],
    ["is cancelled if it has none", failed(givenUp), { new: null, instances: {} }, { next: "Cancel new" }],
    ["is spared if it has some", failed(givenUp), { new: null, instances: true }, { next: "wait" }],
  ])("%s", check);
});

describe("repairs that are undone", () => {
  const times = (count: number, first = 4 * MINUTE) =>
    Array.from({ length: count }, (_, index) => ago(first - index * SECOND));
  const having = (repairs: Repairs, given: Given = {}) => running({ repairs: { target_capacity: repairs }, ...given });
  const truce = { times: times(5), contest: { rounds: 1, until: NOW + MINUTE } };
  const contested = { Contested: "True RepairsUndone" };
  test.each<Row>([
    [
      "drift opens a count",
      running(),
      { old: sized(1) },
      { record: { repairs: { target_capacity: { isOpen: true } } } },
    ],
    [
      "not under report",
      running({ spec: REPORT }),
      { old: sized(1) },
      { record: expect.not.objectContaining({ repairs: expect.anything() }) },
    ],
    ["the fourth repair is no contest", having({ isOpen: true, times: times(3) }), {}, { events: [] }],
    [
      "the fifth is, and the way out is named",
      having({ isOpen: true, times: times(4) }),
      {},
      {
        events: ["Contested"],
        conditions: contested,
        messages: { Contested: expect.stringContaining("ignore_changes: [target_capacity]") },
      },
    ],
    [
      "repairs of over ten minutes ago do not count",
      having({ isOpen: true, times: times(4, 11 * MINUTE) }),
      {},
      { events: [] },
    ],
    [
      "during the truce drift is reported and left",
      having(truce),
      { old: sized(1) },
      { next: "rest", drift: "CapacityChanged", conditions: contested },
    ],
    [
      "other drift is still repaired",
      having(truce, { spec: { tags: { a: "b" } } }),
      { old: { ...sized(1), tags: {} } },
      { next: "Modify old +a=b" },
    ],
    [
      "after the truce it is repaired again",
      having(truce),
      { old: sized(1), later: MINUTE },
      { next: "Modify old target_capacity=4" },
    ],
    [
      "or sooner, if the user applies again",
      urged(having(truce)),
      { old: sized(1) },
      { next: "Modify old target_capacity=4" },
    ],
    [
      "and the next truce is twice as long",
      having({ isOpen: true, times: times(5), contest: { rounds: 1 } }),
      {},
      { record: { repairs: { target_capacity: { contest: { rounds: 2, until: NOW + 10 * MINUTE } } } } },
    ],
    [
      "ten quiet minutes end the contest",
      having(truce),
      { later: 7 * MINUTE },
      { events: ["Uncontested"], record: { repairs: undefined } },
    ],
  ])("%s", check);

  test("a new generation starts the count again", () => {
    expect(submitted(having(truce), hash(AUTOSCALED), { by: "ann", cause: "submit", at: NOW }).repairs).toBeUndefined();
  });
});

describe("an excess policy that someone has set to keep instances", () => {
  const keeping = { settings: { excess_capacity_termination_policy: "NoTermination" } };
  const lowered = { settings: { ...keeping.settings, target_capacity: 3 }, fulfilled: 4 };
  test.each<Row>([
    [
      "is the choice of a scaler that lowers the target with it",
      running({ spec: AUTOSCALED }),
      { old: lowered },
      { next: "rest", drift: undefined },
    ],
    [
      "and stays so after that scaler has ended its instance",
      after(running({ spec: AUTOSCALED }), { old: lowered }),
      { old: { ...lowered, fulfilled: 3 } },
      { next: "rest" },
    ],
    ["is drift if nothing was lowered", running({ spec: AUTOSCALED }), { old: keeping }, { drift: "PolicyChanged" }],
    ["is put back", running(), { old: keeping }, { next: "Modify old excess_capacity_termination_policy=Default" }],
    [
      "is put back only after a look at a surplus",
      running(),
      { old: { ...keeping, fulfilled: 6 }, health: false },
      { next: "CheckHealth" },
    ],
  ])("%s", check);
});

describe("a one-time fleet", () => {
  const spec = { fleet_type: "request" };
  const [ran, neverRan] = [{ hasLaunched: true, lostAt: ago(SECOND) }, { hasLaunched: false }];
  const young = starting({ spec, fleet: { calledAt: ago(5 * SECOND) } });
  const successor = (since: number) =>
    replacing({ spec, successor: candidate("launching", { ...spec, ...REPRICED }, { since }) });
  const crashes = [{ launchedAt: NOW, why: "Client.InternalError", atLaunch: true }];
  test.each<Row>([
    [
      "that ran between two reads has ended",
      starting({ spec }),
      { old: { ...CANCELLED, run: ran } },
      { fleets: ["old serving ended"] },
    ],
    [
      "that stays active when spent has too",
      starting({ spec }),
      { old: { fulfilled: 0, activity: "fulfilled", run: ran } },
      { fleets: ["old serving ended"] },
    ],
    [
      "that is between two launches has not",
      starting({ spec }),
      { old: { fulfilled: 0, activity: "pending_fulfillment", run: ran } },
      { fleets: ["old serving launching"] },
    ],
    [
      "that was cancelled before it launched is retried",
      starting({ spec }),
      { old: { ...CANCELLED, run: neverRan } },
      { failure: "CancelledEarly", retryIn: MINUTE },
    ],
    [
      "whose history lags is not judged yet",
      young,
      { old: { ...CANCELLED, run: { hasLaunched: undefined } } },
      { fleets: ["old serving launching"], next: "wait" },
    ],
    [
      "whose history never tells is not requested again",
      young,
      { old: { ...CANCELLED, run: { hasLaunched: undefined } }, later: MINUTE },
      { fleets: ["old serving ended"] },
    ],
    [
      "takes over once its first jobs end",
      successor(NOW),
      { new: { fulfilled: 1, run: ran }, health: false },
      { serving: { token: "new" } },
    ],
    [
      "does not if they failed to launch",
      successor(NOW),
      { new: { ...CANCELLED, run: ran, crashes }, health: false },
      { serving: { token: "old" }, failure: "LaunchFailing", retryIn: undefined },
    ],
    [
      "is retried if it timed out with nothing launched",
      successor(ago(HOUR)),
      { new: { fulfilled: 0, run: neverRan } },
      { failure: "Timeout", retryIn: MINUTE },
    ],
    [
      "is not if it timed out unseen",
      successor(ago(HOUR)),
      { new: null },
      { failure: "Timeout", retryIn: undefined, events: ["Failed", "NotRetried"] },
    ],
  ])("%s", check);
});

const PAUSE = { pause: { by: "ann", at: NOW } };
const MOVES = {
  pause: (resource: Resource) => paused(resource, "bob"),
  resume: (resource: Resource) => resumed(resource, "bob", NOW),
  pauseAll: (resource: Resource) => followStack(resource, PAUSE, NOW),
  resumeAll: (resource: Resource) => followStack(resource, {}, NOW),
};

test.each<[(keyof typeof MOVES)[], boolean]>([
  [["pauseAll"], true],
  [["pauseAll", "resumeAll"], false],
  [["pauseAll", "resume"], true],
  [["pause", "pauseAll", "resumeAll"], true],
  [["pauseAll", "pause", "resumeAll"], true],
  [["pause", "pauseAll", "resume"], true],
  [["pause", "pauseAll", "resume", "resumeAll"], false],
  [["pause", "resumeAll"], true],
])("after %j a resource is paused: %s", (moves, isPaused) => {
  expect(moves.reduce((resource, move) => MOVES[move](resource), running()).paused === true).toBe(isPaused);
});
