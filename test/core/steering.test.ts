import { describe, expect, test } from "vitest";
import { followAutoscaler } from "../../src/core/capacity/autoscaler.ts";
import { wantedCapacity } from "../../src/core/capacity/wanted.ts";
import { newestGoal } from "../../src/core/goal.ts";
import { scalingCalls, sendingScaling, sentScaling } from "../../src/core/scaling/calls.ts";
import { dueForScaling } from "../../src/core/scaling/needs.ts";
import { NOT_SUSPENDED, wantedScaling } from "../../src/core/scaling/wanted.ts";
import type { Resource } from "../../src/model/resource.ts";
import type { ScalingSetup } from "../../src/model/scaling.ts";
import { autoscaled } from "../support/scaling.ts";
import { check, type Row } from "./outcome.ts";
import {
  AUTOSCALED,
  ago,
  applied,
  fresh,
  HOUR,
  MINUTE,
  NOW,
  observed,
  REPORT,
  REPRICED,
  replacing,
  running,
  sized,
  world,
} from "./support.ts";

const SCALED = autoscaled({ max_capacity: 8 });
const NIGHT = { cron: "0 20 * * *", target_capacity: 1 };
const SCHEDULED = { schedules: [NIGHT, { cron: "0 8 * * *", target_capacity: 6 }] };
const override = (total: number, until?: number) => ({ override: { total, by: "ann", at: ago(MINUTE), until } });
const live = (target: number) => ({ observed: observed({ target }) });
const THEIRS = { id: "sfr-old", min: 1, max: 9, suspended: NOT_SUSPENDED, policies: [], actions: [] };

/** With the scaling that `sfr-old` should have, written an hour ago. */
function registered(resource: Resource): Resource {
  const wanted = wantedScaling(resource, "sfr-old", world(resource));
  const calls = scalingCalls("sfr-old", wanted, undefined, undefined, NOW);
  const sending = sendingScaling("sfr-old", wanted, undefined, calls, ago(HOUR));
  return { ...resource, scaling: [{ ...sentScaling(sending, wanted, calls, ago(HOUR)), state: "seen" }] };
}

const atRest = registered(running({ spec: SCALED }));
const like = (resource: Resource) => ({ ...resource, scaling: atRest.scaling });

describe("the source in force", () => {
  test.each<[string, Resource, [number, string]]>([
    ["a schedule outranks the spec", running({ spec: SCHEDULED }), [1, "schedule"]],
    ["an autoscaler starts from the spec", fresh({ spec: SCALED }), [4, "autoscaler"]],
    ["and within its bounds", fresh({ spec: { ...SCALED, target_capacity: 20 } }), [8, "autoscaler"]],
    ["then the live target is its wish", like(running({ spec: SCALED, fleet: live(7) })), [7, "autoscaler"]],
    ["a person may go beyond bounds that it has", like(running({ spec: SCALED, fleet: live(12) })), [12, "autoscaler"]],
    ["new bounds are ours to enforce", running({ spec: SCALED, fleet: live(12) }), [8, "autoscaler"]],
    ["an override outranks a schedule", running({ spec: SCHEDULED, ...override(9) }), [9, "override"]],
    ["and an autoscaler's bounds", running({ spec: SCALED, ...override(0) }), [0, "override"]],
    ["and another owner", running({ spec: AUTOSCALED, fleet: live(7), ...override(2) }), [2, "override"]],
  ])("%s", (_, resource, expected) => {
    const seen = world(resource);
    const { total, source } = wantedCapacity(resource, newestGoal(resource, seen), seen);
    expect([total, source]).toEqual(expected);
  });
});

describe("the next move", () => {
  const modify = (total: number) => ({ next: expect.stringMatching(`^Modify old .*\\btarget_capacity=${total}\\b`) });
  test.each<Row>([
    ["an override is written, and is no drift", running(override(9)), {}, { ...modify(9), drift: undefined }],
    ["under report too", running({ spec: REPORT, ...override(9) }), {}, modify(9)],
    ["one that has expired is dropped", running(override(9, NOW)), {}, { next: "rest", events: ["ScaleEnded"] }],
    ["a schedule is written when it fires", running({ spec: SCHEDULED }), { later: 8 * HOUR }, modify(6)],
    ["declared scaling is set up", running({ spec: SCALED }), {}, { next: "SyncScaling" }],
    ["an autoscaler's move is no drift", atRest, { old: sized(7) }, { next: "rest", drift: undefined }],
    ["it makes way before an override", like(running({ spec: SCALED, ...override(7) })), {}, { next: "SyncScaling" }],
    ["scaling that we find is left alone", running({ spec: AUTOSCALED, foundScaling: THEIRS }), {}, { next: "rest" }],
    [
      "a lost call for a fleet that has since been cancelled keeps no execution awake",
      {
        ...running({ spec: { ...SCALED, ...REPORT } }),
        scaling: atRest.scaling?.map((one) => ({ ...one, doubtUntil: ago(MINUTE) })),
      },
      { old: { state: "cancelled" } },
      { next: "rest" },
    ],
    [
      "a delete does not end while scaling is left",
      like(fresh({ spec: SCALED, deleting: { since: NOW, by: "ann" } })),
      {},
      { next: "SyncScaling" },
    ],
  ])("%s", check);
});

describe("a fleet's scalable target", () => {
  const found = { spec: AUTOSCALED, foundScaling: THEIRS };
  test.each<[string, Resource, string]>([
    ["at rest it has the spec's bounds", atRest, "2-8"],
    [
      "a schedule moves them",
      running({ spec: { ...SCALED, schedules: [{ cron: "0 8 * * *", min_capacity: 3 }] } }),
      "3-8",
    ],
    ["they never cut a live fleet", running({ spec: SCALED, fleet: live(12) }), "2-12"],
    ["in a rollout it only scales out", replacing({ spec: SCALED }), "0-8 scaleIn"],
    ["an override stops it", running({ spec: SCALED, ...override(0) }), "0-8 scaleIn scaleOut scheduled"],
    ["someone else's makes way too", replacing(found), "0-9 scaleIn"],
  ])("%s", (_, resource, expected) => {
    const { min, max, suspended = {} } = wantedScaling(resource, "sfr-old", world(resource))?.target ?? {};
    const stopped = Object.entries(suspended).flatMap(([what, is]) => (is ? what : []));
    expect([`${min}-${max}`, ...stopped].join(" ")).toBe(expected);
  });
});

describe("someone else's bounds", () => {
  const found = { spec: AUTOSCALED, foundScaling: THEIRS };

  test("cap what their rises add up to in a rollout", () => {
    const hold = { total: 2, onDemand: 0, cover: 0, keepsExcess: false };
    const successor = { hold, applied: { ...applied({ ...AUTOSCALED, ...REPRICED }), hold }, ...live(2) };
    const resource = replacing({ ...found, external: { total: 8, onDemand: 0 }, successor });
    const raised = (to: number) => followAutoscaler(resource, world(resource, { new: sized(to) })).external?.total;
    expect([raised(2), raised(3), raised(6)]).toEqual([8, 9, 9]);
  });

  test("are closed in again once the fleet is back within them", () => {
    const widened = registered({
      ...registered(replacing(found)),
      fleets: running({ ...found, fleet: live(12) }).fleets,
    });
    expect(widened.scaling?.[0]?.written.at(-1)).toMatchObject({ min: 1, max: 12 });
    expect(dueForScaling(widened, world(widened))).toEqual([]);
    const back = { ...widened, fleets: running(found).fleets };
    expect(dueForScaling(back, world(back))).toEqual(["sfr-old"]);
  });
});

describe("the calls for a fleet that no longer scales", () => {
  const firedBy = (name: string): ScalingSetup => ({
    ...THEIRS,
    policies: [{ name: "up", definition: {}, alarms: [{ name, definition: {} }] }],
  });
  test.each([
    { what: "a copy goes", shown: firedBy("spotkeeper/sfr-old/up/1"), deregister: true },
    { what: "a target that someone else's alarm fires stays", shown: firedBy("busy"), deregister: false },
    { what: "a declared one goes all the same", last: atRest.scaling?.[0], shown: firedBy("busy"), deregister: true },
  ])("$what", ({ last, shown, deregister }) => {
    expect(scalingCalls("sfr-old", undefined, last, shown, NOW).deregister).toBe(deregister);
  });
});
