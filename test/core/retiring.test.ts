import { describe, expect, test } from "vitest";
import { reconcile } from "../../src/core/reconcile.ts";
import { withHealth } from "./look.ts";
import { check, type Row } from "./outcome.ts";
import {
  ago,
  applied,
  backoff,
  CANCELLED,
  HOUR,
  handedOver,
  iso,
  KEEP_INSTANCES,
  MINUTE,
  NOW,
  observed,
  retiring,
  SECOND,
  world,
} from "./support.ts";

const retired = retiring("retired");
const cancelling = retiring("cancelling");
const GONE = ["new serving ready"];

describe("a retired fleet", () => {
  test.each<Row>([
    ["it is cancelled with its instances", handedOver(retired), {}, { next: "Cancel old" }],
    [
      "a cancel that EC2 did not know it for is its end, whatever was last seen of it",
      handedOver(retiring("cancelling", { applied: applied(), observed: observed(), inService: false })),
      { old: null },
      { fleets: GONE },
    ],
    [
      "the newest spec decides whether its instances are kept",
      handedOver(retired, { edit: KEEP_INSTANCES }),
      {},
      { next: "Cancel old, keeping instances" },
    ],
    [
      "it is spared while its successor is short",
      handedOver(retired),
      { new: { fulfilled: 3 }, instances: true },
      { next: "wait" },
    ],
    [
      "it is spared while EC2 denies knowing its successor",
      handedOver(retired),
      { new: null, instances: true },
      { next: "wait" },
    ],
    [
      "it is not spared if it has no capacity itself",
      handedOver(retired),
      { old: { fulfilled: 0 }, new: { fulfilled: 3 } },
      { next: "Cancel old" },
    ],
    [
      "it is not spared if it never served",
      handedOver(retiring("retired", { inService: false })),
      { new: { fulfilled: 3 } },
      { next: "Cancel old" },
    ],
    [
      "it is not spared for a successor that has run its course",
      handedOver(retired, { edit: { valid_until: iso(NOW) } }),
      { new: CANCELLED },
      { next: "Cancel old" },
    ],
    [
      "instances that an outside cancel left running stay until the successor is fulfilled",
      handedOver(retired),
      { old: { state: "cancelled_running" }, new: { fulfilled: 3 }, instances: true },
      { next: "wait" },
    ],
    [
      "instances that an outside cancel left running are then terminated",
      handedOver(retired),
      { old: { state: "cancelled_running" } },
      { next: "Cancel old" },
    ],
    [
      "a vanished fleet may be serving, so it is spared too",
      handedOver(retiring("retired", { observed: observed({ state: "vanished", fulfilled: 0 }) })),
      { old: null, new: { fulfilled: 3 }, instances: true },
      { next: "wait" },
    ],
    ["it is not cancelled while paused", handedOver(retired, { paused: true }), { instances: true }, { next: "rest" }],
    [
      "a cancel that has failed waits for its backoff",
      handedOver(retired, { backoffs: { cancel: backoff(NOW + 8 * SECOND) } }),
      {},
      { next: "wait", seconds: 8 },
    ],
    [
      "it is forgotten if it is cancelled already",
      handedOver(retired),
      { old: CANCELLED },
      { fleets: GONE, events: [] },
    ],
    [
      "one that EC2 does not know is sent a cancel all the same",
      handedOver(retired),
      { old: null },
      { next: "Cancel old" },
    ],
  ])("%s", check);
});

const refused = (ms: number) =>
  handedOver(retiring("retired", { refusal: { message: "Busy.", since: ago(ms), at: NOW } }));
const neverSeen = handedOver(retiring("cancelling", { observed: undefined, calledAt: NOW, inService: false }));

describe("a cancel counts only when a read shows it", () => {
  test.each<Row>([
    [
      "a read that does not show it yet is taken as stale",
      handedOver(cancelling),
      { later: 9 * SECOND, instances: true },
      { next: "wait", fleets: ["old retiring cancelling", ...GONE] },
    ],
    ["after ten seconds it is sent again", handedOver(cancelling), { later: 10 * SECOND }, { next: "Cancel old" }],
    [
      "it is sent again as it was, whatever the spec says now",
      handedOver(retiring("cancelling", { terminate: false })),
      { later: 10 * SECOND },
      { next: "Cancel old, keeping instances" },
    ],
    [
      "it is not sent again while the successor is short",
      handedOver(cancelling),
      { later: 10 * SECOND, new: { fulfilled: 3 }, instances: true },
      { next: "wait" },
    ],
    [
      "terminating instances are followed, and hold nothing up",
      handedOver(cancelling),
      { later: MINUTE, old: { state: "cancelled_terminating" }, instances: true },
      { next: "wait", settled: true },
    ],
    [
      "a cancelled fleet is forgotten, and its token given up",
      handedOver(cancelling),
      { old: CANCELLED },
      { fleets: GONE, events: ["Cancelled"], record: { outbox: { abandoned: [{ token: "old", terminate: true }] } } },
    ],
    [
      "instances left running on purpose are listed as kept",
      handedOver(retiring("cancelling", { terminate: false })),
      { old: { state: "cancelled_running" } },
      { fleets: GONE, events: ["InstancesKept"], record: { kept: [{ id: "sfr-old" }] } },
    ],
    [
      "so are those of a fleet that EC2 no longer describes, until they have had time to show",
      handedOver(retiring("cancelling", { terminate: false })),
      { old: null },
      { fleets: GONE, record: { kept: [{ id: "sfr-old", unlistedUntil: NOW + 5 * MINUTE }] } },
    ],
    ["a cancelled fleet that EC2 has forgotten is forgotten", handedOver(cancelling), { old: null }, { fleets: GONE }],
    [
      "one that EC2 has never shown may only be invisible",
      neverSeen,
      { later: 4 * MINUTE, old: null, instances: {} },
      { next: "Cancel old" },
    ],
    [
      "its instances are looked for before another cancel",
      neverSeen,
      { later: MINUTE, old: null },
      { next: "ReadBack" },
    ],
    [
      "one that EC2 has not shown in five minutes stays on record",
      neverSeen,
      { later: 5 * MINUTE, old: null, instances: {} },
      { next: "Cancel old" },
    ],
    [
      "it is forgotten once the user has submitted again",
      { ...neverSeen, desired: { ...neverSeen.desired, at: NOW + SECOND } },
      { later: 5 * MINUTE, old: null },
      { fleets: GONE },
    ],
    [
      "a refused cancel holds the resource up at first",
      refused(0),
      { instances: true },
      { next: "wait", settled: false },
    ],
    [
      "a cancel refused for a minute no longer does",
      refused(MINUTE),
      { instances: true },
      { next: "wait", settled: true },
    ],
    ["a refused cancel is sent again", refused(0), { later: SECOND }, { next: "Cancel old" }],
    [
      "the backoff of cancels ends with the last retiring fleet",
      handedOver(cancelling, { backoffs: { cancel: backoff(NOW) } }),
      { old: CANCELLED },
      { record: { backoffs: { cancel: undefined } } },
    ],
  ])("%s", check);
});

const untraced = handedOver(retiring("untraced", { calledAt: NOW }));
const SEARCHED = ["old retiring untraced", ...GONE];

describe("a fleet given up before its id arrived", () => {
  test.each<Row>([
    ["it is cancelled as soon as a listing has its token", untraced, { listed: ["old"] }, { next: "Cancel old" }],
    [
      "it is looked for while a late call could still make it",
      untraced,
      { later: 389 * SECOND, listed: [] },
      { fleets: SEARCHED },
    ],
    [
      "it is forgotten after a lost call and the longest lag",
      untraced,
      { later: 390 * SECOND, listed: [] },
      { fleets: GONE, record: { outbox: { abandoned: [{ token: "old" }] } } },
    ],
    ["it is never forgotten without a listing", untraced, { later: HOUR }, { fleets: SEARCHED }],
  ])("%s", check);
});

test("a fleet that turns up during a look at the instances is not judged by that look", () => {
  const lost = handedOver(retiring("untraced", { applied: applied() }));
  const seen = world(lost, { listed: ["old"] });
  const observations = new Map([...seen.observations, ["sfr-old", seen.listing?.get("old") ?? null]]);
  const { resource, next } = reconcile(lost, { ...withHealth(seen), observations });
  expect([resource.fleets[0]?.state, next]).toEqual(["yielding", { do: "task", task: { step: "CheckHealth" } }]);
});
