// An instance's way out: chosen, drained and ended, or called back.
import { describe, test } from "vitest";
import { moved } from "../../src/core/rollout/departures.ts";
import type { Resource } from "../../src/model/resource.ts";
import type { Look } from "./look.ts";
import { after, check, type Row } from "./outcome.ts";
import {
  ago,
  applied,
  BALANCED,
  blocked,
  DRAINED,
  type Fields,
  fresh,
  handedOver,
  KEEP_INSTANCES,
  KEEPING_EXCESS,
  MINUTE,
  NOW,
  type Read,
  replacing,
  retiring,
  running,
  SECOND,
} from "./support.ts";

const OLD = ["old-1", "old-2", "old-3", "old-4"];
const all = (state: string) => [`${state} ${OLD.join(" ")}`];
const showing = (health: Look, later = 0): Read => ({ health, later });
const GONE: Look = { deregistered: ["old"] };

const deregistered = (resource: Resource) => moved(after(resource, {}), OLD, "draining", NOW);
const draining = (spec: Fields) => deregistered(replacing({ spec }));
const yielding = (spec: Fields) => handedOver(retiring("yielding", { applied: applied(spec) }), { spec });

describe("draining", () => {
  test.each<Row>([
    [
      "instances are on record before they are touched, and their fleet still serves",
      replacing({ spec: BALANCED }),
      {},
      { departures: all("chosen"), serving: { token: "old" } },
    ],
    [
      "one that becomes ready between being chosen and being taken out counts as ready",
      after(replacing({ spec: BALANCED }), showing({ unhealthy: ["old"] })),
      {},
      { record: { departures: [{ state: "chosen", wereReady: true, ids: OLD }] } },
    ],
    [
      "they stay while the load balancer drains them",
      draining(BALANCED),
      showing({ draining: ["old"] }, 20 * MINUTE),
      { next: "wait", failure: undefined },
    ],
    ["they go when it has let go of them", draining(BALANCED), showing(GONE), { next: "Cancel old" }],
    [
      "draining_timeout keeps them for all of its time",
      draining(DRAINED),
      showing(GONE, 28 * SECOND),
      { next: "wait", seconds: 2 },
    ],
    ["and no longer", draining(DRAINED), showing({ draining: ["old"] }, 30 * SECOND), { next: "Cancel old" }],
    [
      "but not while they still get traffic",
      draining({ ...BALANCED, draining_timeout: "5s" }),
      showing({}, 6 * SECOND),
      { next: "wait" },
    ],
    [
      "a drain is finished though a failing edit drops draining_timeout",
      { ...deregistered(yielding(DRAINED)), desired: fresh({ edit: {} }).desired, failure: blocked() },
      showing({ draining: ["old"] }),
      { next: "wait" },
    ],
    [
      "an instance with tasks stays",
      draining({ ecs_cluster: "jobs" }),
      showing({ ...GONE, busy: ["old-2"] }, 14 * MINUTE),
      { next: "wait" },
    ],
    [
      "but only until the delete timeout",
      draining({ ecs_cluster: "jobs" }),
      showing({ ...GONE, busy: ["old-2"] }, 15 * MINUTE),
      { next: "Cancel old" },
    ],
    [
      "a read that still shows them healthy is stale at first",
      draining(BALANCED),
      showing({}, 9 * SECOND),
      { next: "wait" },
    ],
    [
      "then they are deregistered again",
      draining(BALANCED),
      showing({}, 10 * SECOND),
      { next: "Drain old deregister" },
    ],
    [
      "instances that are to be kept stay registered",
      replacing({ spec: { ...BALANCED, ...KEEP_INSTANCES } }),
      {},
      { next: "Cancel old, keeping instances" },
    ],
    [
      "unless draining_timeout is set",
      replacing({ spec: { ...DRAINED, ...KEEP_INSTANCES } }),
      {},
      { next: "Drain old deregister" },
    ],
    [
      "instances that an outside cancel left running are drained too",
      yielding(BALANCED),
      { old: { state: "cancelled_running" } },
      { next: "Drain old deregister" },
    ],
    [
      "nothing moves while paused",
      { ...draining(BALANCED), paused: true },
      { ...showing(GONE), instances: true },
      { next: "rest" },
    ],
  ])("%s", check);
});

describe("calling instances back", () => {
  test.each<Row>([
    [
      "all of them, when the successor turns unhealthy",
      draining(BALANCED),
      showing({ ...GONE, unhealthy: ["new"] }),
      { next: "Drain old restore", departures: all("recalled") },
    ],
    [
      "as many as are missing",
      draining(BALANCED),
      showing({ ...GONE, unhealthy: ["new-1"] }),
      { departures: ["recalled old-1", "draining old-2 old-3 old-4"] },
    ],
    [
      "when the successor loses its instances",
      draining(DRAINED),
      { ...showing(GONE, MINUTE), new: { fulfilled: 0 } },
      { next: "Drain old restore" },
    ],
  ])("%s", check);
});

const noticed = (spec: Fields, toDrain?: boolean) =>
  running({ spec, notices: [{ instanceId: "old-2", reason: "InterruptionWarning", at: ago(SECOND), toDrain }] });

describe("an interruption notice", () => {
  test.each<Row>([
    [
      "its instance is drained",
      noticed(BALANCED, true),
      {},
      { next: "Drain old deregister", departures: ["chosen old-2"] },
    ],
    ["one that is only to be stopped is not", noticed(BALANCED), {}, { next: "rest" }],
    ["a fleet with nothing to drain needs no look", noticed({}, true), { health: false }, { next: "rest" }],
  ])("%s", check);
});

const lowered = (spec: Fields) => running({ spec, edit: { target_capacity: 3 } });

describe("a scale-in", () => {
  test.each<Row>([
    ["EC2 picks among instances that are all alike", lowered({}), {}, { next: "Modify old target_capacity=3" }],
    [
      "we pick if one is not ready",
      lowered({}),
      showing({ impaired: ["old-3"] }),
      { next: `Modify old target_capacity=3 ${KEEPING_EXCESS}`, departures: ["chosen old-3"] },
    ],
    [
      "we pick if they take traffic",
      lowered(BALANCED),
      {},
      { next: `Modify old target_capacity=3 ${KEEPING_EXCESS}`, departures: ["chosen old-1"] },
    ],
    [
      "a spec that keeps its excess loses no instance",
      lowered({ ...BALANCED, excess_capacity_termination_policy: "NoTermination" }),
      {},
      { next: "Modify old target_capacity=3", departures: [] },
    ],
  ])("%s", check);
});
