// Ways in which a fleet that works could be cut, lost or left behind.
import { describe, test } from "vitest";
import { answered } from "../../src/core/fleet/writes.ts";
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
  FALLBACK,
  fresh,
  HOUR,
  handedOver,
  instance,
  iso,
  KEEPING_EXCESS,
  LEASE,
  launching,
  MINUTE,
  NOW,
  observed,
  patchTo,
  REPORT,
  REPRICED,
  replacing,
  retiring,
  running,
  SECOND,
  SINGLE,
  sized,
  starting,
  wrote,
} from "./support.ts";

const covered = { spec: FALLBACK, cover: { units: 3 }, fleet: { applied: applied(FALLBACK, 3) } };

describe("the old fleet, while an edit waits for a new one", () => {
  test.each<Row>([
    [
      "is not cut back from the capacity that the edit asks for",
      replacing({ edit: { target_capacity: 10 } }),
      { old: sized(10), new: { fulfilled: 0 } },
      { next: "wait" },
    ],
    [
      "is healed from a capacity that neither spec asks for",
      replacing({ edit: { target_capacity: 10 } }),
      { old: sized(30), new: { fulfilled: 0 } },
      { next: `Modify old target_capacity=4 ${KEEPING_EXCESS}` },
    ],
    [
      "is healed from below both specs, though its own never enforced the capacity",
      replacing({ spec: REPORT, edit: { drift_policy: "heal", target_capacity: 10 } }),
      { old: sized(0), new: { fulfilled: 0 } },
      { next: "Modify old target_capacity=4", drift: "CapacityChanged" },
    ],
    [
      "keeps an earlier resize that reads do not show yet",
      replacing({
        edit: { target_capacity: 6 },
        fleet: { writes: wrote(patchTo({ target_capacity: 6 }), "accepted", ago(11 * SECOND)) },
      }),
      { old: sized(4), new: { fulfilled: 0 } },
      { next: "Modify old target_capacity=6" },
    ],
    [
      "keeps its cover though the edit drops the fallback",
      running({ ...covered, edit: { ...REPRICED, on_demand_fallback: undefined } }),
      { old: { fulfilled: 3 } },
      { next: "BuildLaunchSpecs fresh" },
    ],
    [
      "is spared while someone has shrunk its successor",
      handedOver(retiring("retired")),
      { new: sized(1) },
      { next: "Modify new target_capacity=4" },
    ],
  ])("%s", check);
});

describe("a capacity that someone else owns", () => {
  const SURGE = patchTo(AUTOSCALED);
  const SURGED = { total: 7, onDemand: 0, cover: 0, keepsExcess: true };
  test.each<Row>([
    [
      "is not written when it falls below the On-Demand part",
      running({ spec: { ...AUTOSCALED, on_demand_target_capacity: 2 } }),
      { old: { settings: { target_capacity: 1, on_demand_target_capacity: 1 } } },
      { patch: undefined },
    ],
    [
      "is the spec's for a fleet that EC2 never showed",
      after(starting({ spec: AUTOSCALED, fleet: { purpose: "heal" }, submittedAt: ago(SECOND) }), { old: null }),
      { old: null, later: 5 * MINUTE, instances: {} },
      { candidate: { overlay: { target_capacity: 4 } } },
    ],
    [
      "is what a fleet that EC2 has yet to show was asked for, whatever a later spec says",
      starting({ spec: AUTOSCALED, edit: { target_capacity: 0 }, override: { total: 6, at: NOW, by: "user" } }),
      { old: null },
      { record: { external: { total: 4 } } },
    ],
    [
      "is not a surge of ours that a lost fleet was left with",
      running({
        spec: AUTOSCALED,
        rollout: { since: NOW, external: { total: 5, onDemand: 0 } },
        fleet: { writes: wrote({ ...SURGE, target: { ...SURGE.target, hold: SURGED } }, "accepted", ago(MINUTE)) },
      }),
      { old: { ...sized(7), state: "cancelled", fulfilled: 0 }, health: false },
      { candidate: { overlay: { target_capacity: 5 } } },
    ],
    [
      "outlasts a delete that is taken back",
      fresh({ spec: AUTOSCALED, edit: {}, beside: [retiring("retired", { observed: observed({ target: 30 }) })] }),
      { old: sized(30) },
      { candidate: { overlay: { target_capacity: 30 } } },
    ],
  ])("%s", check);
});

describe("a fleet that ends before it was seen active", () => {
  const scheduled = {
    state: "scheduled",
    observed: observed({ state: "submitted", fulfilled: 0 }),
    timeline: {},
  } as const;
  test.each<Row>([
    [
      "is drift if it was waiting for valid_from",
      running({ spec: { ...REPORT, valid_from: iso(NOW + HOUR) }, fleet: scheduled }),
      { old: CANCELLED, instances: {} },
      { drift: "FleetCancelled", retryIn: undefined },
    ],
    [
      "has ended if it was one-time and had its instance",
      starting({ spec: { ...SINGLE, spot_type: "one-time" } }),
      { old: { ...CANCELLED, instanceId: "i-1" }, instances: {} },
      { phase: "ended" },
    ],
  ])("%s", check);
});

describe("nothing is lost sight of", () => {
  const [TEN, THREE] = [10, 3].map((target_capacity) => ({ ...REPORT, target_capacity }));
  const unanswered = answered(
    wrote(patchTo(THREE), "seen", ago(11 * SECOND), { tries: 0 }),
    patchTo(TEN),
    [],
    { is: "unknown", cause: BAD_IMAGE },
    NOW,
  );
  const resized = running({ spec: THREE, edit: TEN, fleet: { state: "updating", since: NOW, writes: unanswered } });
  test.each<Row>([
    [
      "a write with no answer is sent again if only an older read seemed to show it",
      after(resized, { old: sized(10), later: SECOND, instances: true }),
      { old: sized(3), later: MINUTE },
      { next: "Modify old target_capacity=10", drift: undefined },
    ],
    [
      "a read-back that keeps failing does not hold the candidate up",
      running({
        edit: REPRICED,
        beside: [candidate("built", REPRICED)],
        fleet: { state: "updating", since: NOW },
        lease: LEASE,
        backoffs: { tag: backoff(NOW + HOUR) },
      }),
      {},
      { next: "RequestWithRetry new" },
    ],
    [
      "a failed generation is not retried before it has settled",
      running({ edit: REPRICED, failure: blocked(NOW) }),
      { instances: true },
      { phase: "failed", settled: true, candidate: undefined },
    ],
    [
      "volumes that were not read do not count as tagged",
      running({ spec: launching({ volume_tags: { a: "b" } }) }),
      { instances: { old: [instance("i-1", { volumeIds: ["vol-1"] })] } },
      { serving: { tagging: { taggedThrough: ago(HOUR) - 1 } } },
    ],
    [
      "instances that a cancel left running are not forgotten when a describe comes back empty",
      running({ spec: REPORT, fleet: { observed: observed({ state: "cancelled_running" }) } }),
      { old: null, instances: true },
      { serving: { observed: { state: "cancelled_running", fulfilled: 4 } } },
    ],
    [
      "nor before their list has been read",
      running({ spec: REPORT, fleet: { observed: observed({ state: "cancelled_running" }) } }),
      { old: null },
      { serving: { observed: { state: "cancelled_running" } } },
    ],
    [
      "but they are once it is empty",
      running({ spec: REPORT, fleet: { observed: observed({ state: "cancelled_running" }) } }),
      { old: null, instances: {} },
      { serving: { observed: { state: "cancelled", fulfilled: 0 } } },
    ],
  ])("%s", check);
});
