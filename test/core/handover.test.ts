import { describe, test } from "vitest";
import { after, check, type Row } from "./outcome.ts";
import {
  ago,
  applied,
  BAD_IMAGE,
  CANCELLED,
  candidate,
  FALLBACK,
  fresh,
  type Given,
  HOUR,
  inError,
  iso,
  MINUTE,
  NO_CAPACITY,
  NOW,
  REPORT,
  replacing,
  running,
  SECOND,
  sized,
} from "./support.ts";

const ON_TRIAL = ["old serving ready", "new candidate launching"];
const PROMOTED = ["old retiring yielding", "new serving ready"];
const GIVEN_UP = ["old serving ready", "new retiring retired"];
const SHORT = { new: { fulfilled: 3 } };
const EMPTY = { fulfilled: 0 };

describe("a successor takes over only if that loses no capacity", () => {
  test.each<Row>([
    [
      "a fulfilled successor takes over, and only then is the old fleet cancelled",
      replacing(),
      {},
      { fleets: PROMOTED, next: "Cancel old", events: ["Promoted"] },
    ],
    ["a successor that is one unit short does not", replacing(), SHORT, { fleets: ON_TRIAL, next: "wait" }],
    ["a successor that EC2 does not show yet does not", replacing(), { new: null }, { fleets: ON_TRIAL, next: "wait" }],
    [
      "a successor that is still submitted does not",
      replacing(),
      { new: { state: "submitted" } },
      { fleets: ON_TRIAL },
    ],
    [
      "rounding in fractional weights is no shortfall",
      replacing(),
      { new: { fulfilled: 3.9999999 } },
      { fleets: PROMOTED },
    ],
    [
      "a successor shrunk from outside is put right first, even under report",
      replacing({ spec: REPORT }),
      { new: sized(1) },
      { fleets: ON_TRIAL, next: "Modify new target_capacity=4" },
    ],
    ["nothing takes over while paused", replacing({ paused: true }), {}, { fleets: ON_TRIAL, next: "rest" }],
    [
      "an old fleet that has worked is kept, though it is empty just now",
      replacing(),
      { ...SHORT, old: EMPTY },
      { fleets: ON_TRIAL },
    ],
    [
      "an old fleet that never launched anything gives way at once",
      replacing({ fleet: { state: "launching", since: NOW, timeline: {} } }),
      { old: EMPTY, new: EMPTY },
      { fleets: ["old retiring retired", "new serving launching"], next: "Cancel old" },
    ],
    [
      "an old fleet that was never ready is kept if it has any capacity",
      replacing({ fleet: { state: "launching", since: NOW, timeline: {} } }),
      { old: { fulfilled: 1 }, new: EMPTY },
      { candidate: { token: "new" } },
    ],
    [
      "a first fleet serves as soon as it has an id",
      fresh({ beside: [candidate("launching")] }),
      { new: null },
      { fleets: ["new serving launching"], events: [] },
    ],
  ])("%s", check);
});

const waited = (ms: number, given: Given = {}) => replacing({ successor: { since: ago(ms) }, ...given });

describe("a successor that fails is cancelled, and the old fleet goes on serving", () => {
  test.each<Row>([
    ["it has until the create timeout", waited(10 * MINUTE - SECOND), SHORT, { fleets: ON_TRIAL, seconds: 1 }],
    [
      "it is given up at the create timeout, and tried again in a minute",
      waited(10 * MINUTE),
      SHORT,
      { fleets: ["old serving ready", "new retiring yielding"], failure: "Timeout", retryIn: MINUTE },
    ],
    ["then it is cancelled", after(waited(10 * MINUTE), SHORT), SHORT, { next: "Cancel new" }],
    ["one that is fulfilled at its deadline takes over", waited(10 * MINUTE), {}, { fleets: PROMOTED }],
    [
      "a newer submission gets the whole of its timeout",
      waited(10 * MINUTE, { submittedAt: ago(MINUTE) }),
      SHORT,
      { fleets: ON_TRIAL },
    ],
    [
      "the timeout counts from valid_from",
      waited(HOUR, { edit: { valid_from: iso(ago(MINUTE)) } }),
      SHORT,
      { fleets: ON_TRIAL },
    ],
    [
      "it does not time out while paused",
      waited(HOUR, { paused: true }),
      SHORT,
      { fleets: ON_TRIAL, failure: undefined },
    ],
    [
      "an error that cannot pass fails it for good",
      replacing(),
      { new: inError(BAD_IMAGE) },
      { fleets: GIVEN_UP, failure: "BadImage", retryIn: undefined },
    ],
    [
      "an error that can pass fails it for now",
      replacing(),
      { new: inError(NO_CAPACITY) },
      { fleets: GIVEN_UP, retryIn: MINUTE },
    ],
    ["an error whose cause is not known yet is waited out", replacing(), { new: inError() }, { fleets: ON_TRIAL }],
    [
      "an error that can pass is left to the On-Demand fallback",
      replacing({ spec: FALLBACK }),
      { new: inError(NO_CAPACITY) },
      { fleets: ON_TRIAL },
    ],
    [
      "an error that cannot pass is not left to the fallback",
      replacing({ spec: FALLBACK }),
      { new: inError(BAD_IMAGE) },
      { fleets: GIVEN_UP },
    ],
    [
      "one that EC2 has denied for 30 seconds has its instances looked for",
      after(replacing(), SHORT, { new: null }),
      { later: 30 * SECOND, new: null },
      { next: "ReadBack" },
    ],
    [
      "one that EC2 cancels has failed",
      replacing(),
      { new: CANCELLED },
      { fleets: ["old serving ready"], failure: "CancelledEarly" },
    ],
  ])("%s", check);
});

describe("the old fleet is lost during a replacement", () => {
  test.each<Row>([
    [
      "a successor with any capacity takes over",
      replacing(),
      { old: CANCELLED, new: { fulfilled: 1 } },
      { fleets: ["new serving launching"] },
    ],
    [
      "an empty successor gets three minutes to launch something",
      waited(179 * SECOND),
      { old: CANCELLED, new: EMPTY },
      { fleets: ON_TRIAL },
    ],
    [
      "after that it is given up",
      waited(3 * MINUTE),
      { old: CANCELLED, new: EMPTY },
      { failure: "ServingFleetLost", next: "Cancel new" },
    ],
    [
      "and the spec that worked is put back",
      after(waited(3 * MINUTE), { old: CANCELLED, new: EMPTY }),
      { old: CANCELLED, new: CANCELLED },
      { failure: "ServingFleetLost", candidate: { purpose: "heal", applied: applied() } },
    ],
    [
      "nothing is put back while the old fleet's instances still run",
      waited(3 * MINUTE),
      { old: { state: "cancelled_running" }, new: EMPTY },
      { fleets: ON_TRIAL, failure: undefined },
    ],
    [
      "an empty successor of the same spec has nothing to go back to, and takes over",
      running({ beside: [candidate("launching", {}, { purpose: "heal" })] }),
      { old: CANCELLED, new: EMPTY },
      { fleets: ["new serving launching"] },
    ],
    [
      "under report nothing is put back, so the empty successor takes over",
      waited(MINUTE, { spec: REPORT }),
      { old: CANCELLED, new: EMPTY },
      { fleets: ["new serving launching"] },
    ],
  ])("%s", check);
});
