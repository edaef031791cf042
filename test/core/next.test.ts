import { describe, test } from "vitest";
import { after, check, type Row } from "./outcome.ts";
import {
  AUTOSCALED,
  ago,
  backoff,
  blocked,
  candidate,
  type Given,
  LEASE,
  MINUTE,
  NOW,
  REPRICED,
  replacing,
  retiring,
  running,
  SECOND,
  SINGLE,
  sized,
} from "./support.ts";

const HANGS = { fulfilled: 0 };
const leftover = retiring("retired", { token: "older", id: "sfr-older", inService: false });
const planned = candidate("planned", REPRICED);
const timedOut = { successor: { since: ago(10 * MINUTE) } };
const RESIZED = { old: sized(1), new: HANGS };

describe("every fleet is looked after on every pass", () => {
  test.each<Row>([
    [
      "a fleet that no longer serves is cancelled before a repair",
      running({ beside: [leftover] }),
      { old: sized(1) },
      { next: "Cancel older" },
    ],
    [
      "a cancel that is backing off does not hold up a repair",
      running({ beside: [leftover], backoffs: { cancel: backoff(NOW + MINUTE) } }),
      { old: sized(1) },
      { next: "Modify old target_capacity=4" },
    ],
    [
      "the serving fleet is repaired before its successor is built",
      running({ edit: REPRICED, beside: [planned] }),
      { old: sized(1) },
      { next: "Modify old target_capacity=4" },
    ],
    [
      "a repair that is backing off does not hold up the successor",
      running({ edit: REPRICED, beside: [planned], backoffs: { repair: backoff(NOW + MINUTE) } }),
      { old: sized(1) },
      { next: "BuildLaunchSpecs new" },
    ],
    [
      "the serving fleet is healed at once while its successor hangs",
      replacing(),
      RESIZED,
      { next: "Modify old target_capacity=4", phase: "replacing" },
    ],
    [
      "a successor is changed while EC2 is busy with the serving fleet",
      replacing(),
      { old: { state: "modifying" }, new: sized(1) },
      { next: "Modify new target_capacity=4" },
    ],
    [
      "a successor times out on time during an outside resize",
      replacing(timedOut),
      RESIZED,
      { next: "Cancel new", failure: "Timeout", drift: "CapacityChanged" },
    ],
    [
      "the resize is healed once that successor's cancel is sent",
      running({
        edit: REPRICED,
        failure: blocked(NOW + MINUTE),
        beside: [retiring("cancelling", { token: "new", id: "sfr-new", inService: false })],
      }),
      RESIZED,
      { next: "Modify old target_capacity=4" },
    ],
    [
      "following an autoscaler does not extend a successor's timeout",
      replacing({ spec: AUTOSCALED, ...timedOut }),
      { old: sized(10), new: HANGS },
      { next: "Cancel new", failure: "Timeout" },
    ],
    [
      "a successor times out while EC2 is modifying the serving fleet",
      replacing(timedOut),
      { old: { state: "modifying" }, new: HANGS },
      { next: "Cancel new" },
    ],
  ])("%s", check);
});

const rollingOut = (readBackAt: number, given: Given = {}) => replacing({ lease: { ...LEASE, readBackAt }, ...given });

describe("reading back", () => {
  test.each<Row>([
    [
      "a generation does not settle without its instances in view",
      running({ edit: {} }),
      {},
      { next: "ReadBack", settled: false },
    ],
    ["it settles on the read-back", running({ edit: {} }), { instances: true }, { next: "rest", settled: true }],
    ["a scan of a quiet resource starts nothing", running(), {}, { next: "rest" }],
    ["an execution ends on a read-back", running({ lease: LEASE }), {}, { next: "ReadBack" }],
    ["a read-back does not ask for another", running({ lease: LEASE }), { instances: true }, { next: "rest" }],
    ["a paused resource is still read back", running({ lease: LEASE, paused: true }), {}, { next: "ReadBack" }],
    ["a rollout reads the instances every minute", rollingOut(ago(MINUTE)), { new: HANGS }, { next: "ReadBack" }],
    ["it does not read them more often", rollingOut(ago(59 * SECOND)), { new: HANGS }, { next: "wait" }],
    [
      "it does not read them while that is backing off",
      rollingOut(ago(MINUTE), { backoffs: { tag: backoff(NOW + MINUTE) } }),
      { new: HANGS },
      { next: "wait" },
    ],
  ])("%s", check);
});

const hanging = (ms: number) => replacing({ successor: { since: ago(ms) } });
const retryingIn = (ms: number) =>
  running({ edit: REPRICED, failure: blocked(NOW + ms), settled: { generation: 2, token: "old" } });

describe("waiting", () => {
  test.each<Row>([
    ["the first poll comes after a second", hanging(0), { new: HANGS }, { seconds: 1 }],
    ["a later one after a quarter of the time waited", hanging(40 * SECOND), { new: HANGS }, { seconds: 10 }],
    ["polls are at most twenty seconds apart", hanging(5 * MINUTE), { new: HANGS }, { seconds: 20 }],
    ["an execution waits up to a minute", retryingIn(MINUTE), {}, { seconds: 60 }],
    ["a longer wait is left to the scan", retryingIn(61 * SECOND), {}, { next: "rest" }],
    ["a fleet that is short is left to EC2's events", running(), { old: HANGS }, { next: "rest" }],
    [
      "a single instance has no such events, so it is polled",
      running({ spec: SINGLE }),
      { old: HANGS },
      { next: "wait" },
    ],
    [
      "after fifteen minutes it is left to the scan",
      after(running({ spec: SINGLE }), { old: HANGS }),
      { later: 15 * MINUTE, old: HANGS },
      { next: "rest" },
    ],
  ])("%s", check);
});
