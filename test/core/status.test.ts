import { describe, expect, test } from "vitest";
import { roleRefused } from "../../src/core/fleet/request.ts";
import type { Condition } from "../../src/core/status/conditions.ts";
import { isLastinglyShort } from "../../src/core/status/phase.ts";
import type { Phase } from "../../src/model/phase.ts";
import type { Resource } from "../../src/model/resource.ts";
import { after, check, pass, type Row } from "./outcome.ts";
import {
  ago,
  applied,
  BAD_IMAGE,
  blocked,
  CANCELLED,
  candidate,
  DRAINED,
  FALLBACK,
  fresh,
  HOUR,
  handedOver,
  inError,
  instance,
  iso,
  MINUTE,
  NO_CAPACITY,
  NOW,
  REPORT,
  REPRICED,
  type Read,
  replacing,
  retiring,
  running,
  SECOND,
  sized,
  starting,
  template,
} from "./support.ts";

const SIX = { target_capacity: 6 };
const HANGS = { new: { fulfilled: 0 } };
const failed = running({ edit: REPRICED, failure: blocked(), settled: { generation: 2, token: "old" } });
const expired = running({ spec: { valid_until: iso(NOW) } });

describe("the phase", () => {
  test.each<[string, Resource, Read, Phase]>([
    [
      "a submission that is not picked up yet is pending",
      running({ edit: SIX, validatedGeneration: 1 }),
      {},
      "pending",
    ],
    ["an edit that waits for resume is pending", running({ edit: SIX, paused: true }), {}, "pending"],
    ["a replacement that is paused is pending", replacing({ paused: true }), HANGS, "pending"],
    ["a paused resource with nothing to do is active", running({ paused: true }), {}, "active"],
    ["a first fleet is creating from its plan", fresh(), {}, "creating"],
    ["a first fleet is creating until it is read back", starting(), {}, "creating"],
    ["a lost fleet's successor is creating", running(), { old: CANCELLED }, "creating"],
    ["an edit in place is updating", running({ edit: SIX }), {}, "updating"],
    ["a repair is updating", running(), { old: sized(1) }, "updating"],
    ["a local edit is updating until it is read back", running({ edit: REPORT }), {}, "updating"],
    ["a successor on trial is replacing", replacing(), HANGS, "replacing"],
    ["it is replacing until the old fleet's cancel is sent", replacing(), { instances: true }, "replacing"],
    ["a failed successor is replacing until its cancel is sent", replacing(), { new: inError(BAD_IMAGE) }, "replacing"],
    ["a fleet that matches its spec is active, even when short", running(), { old: { fulfilled: 0 } }, "active"],
    ["drift that is only reported leaves it active", running({ spec: REPORT }), { old: sized(1) }, "active"],
    ["an expired fleet has ended", expired, { old: CANCELLED }, "ended"],
    ["a failed edit is failed, though the old fleet serves", failed, {}, "failed"],
    ["a failed first spec is failed", fresh({ failure: blocked() }), { instances: {} }, "failed"],
    ["a delete is deleting, whatever failed before", { ...failed, deleting: { since: NOW } }, {}, "deleting"],
  ])("%s", (_, given, read, phase) => expect(pass(given, read).phase).toBe(phase));
});

const waitingForRole = roleRefused(candidate("built", {}, { generation: 1 }), "the role fleet", BAD_IMAGE, NOW);
const refusedFor = (ms: number) =>
  handedOver(retiring("retired", { refusal: { message: "Busy.", since: ago(ms), at: NOW } }));
const onVersion = (version: string) => ({
  instances: { old: [instance("i-1", { templateId: "lt-0123456789abcdef0" }, { launch_template_version: version })] },
});

describe("the conditions", () => {
  test.each<[string, Resource, Read, Condition["type"], string | undefined]>([
    ["an active fleet is ready", running(), {}, "Ready", "True Active"],
    ["it stays ready while it is replaced", replacing(), HANGS, "Ready", "True Active"],
    ["it stays ready while it is updated", running({ edit: SIX }), {}, "Ready", "True Active"],
    ["a submission is not ready", fresh({ validatedGeneration: 0 }), {}, "Ready", "False Pending"],
    ["a launching fleet is not ready", starting(), { old: null }, "Ready", "False Creating"],
    ["a wait for IAM is named", fresh({ beside: [waitingForRole] }), {}, "Ready", "False WaitingForRole"],
    [
      "a wait for healthy targets is named",
      replacing({ spec: DRAINED }),
      { health: { unhealthy: ["new"] } },
      "Ready",
      "False WaitingForHealth",
    ],
    [
      "a scheduled fleet has not started",
      starting({ spec: { valid_from: iso(NOW + HOUR) } }),
      { old: { state: "submitted" }, instances: {} },
      "Ready",
      "False NotStarted",
    ],
    ["an error is named by its cause", running(), { old: inError(NO_CAPACITY) }, "Ready", "False NoCapacity"],
    ["an error with no cause yet is still shown", running(), { old: inError() }, "Ready", "False FleetInError"],
    ["a failure is named by its reason", failed, {}, "Ready", "False NoCapacity"],
    ["an ended fleet is not ready", expired, { old: CANCELLED }, "Ready", "False Ended"],
    ["a fleet being deleted is not ready", running({ deleting: { since: NOW } }), {}, "Ready", "False Deleting"],
    ["fulfilment is unknown before the fleet is seen", starting(), { old: null }, "Fulfilled", "Unknown NotObserved"],
    ["a fleet with its capacity is fulfilled", running(), {}, "Fulfilled", "True Fulfilled"],
    ["a fleet of zero is fulfilled", running({ spec: { target_capacity: 0 } }), {}, "Fulfilled", "True Fulfilled"],
    ["a fleet without it has a shortfall", running(), { old: { fulfilled: 3 } }, "Fulfilled", "False Shortfall"],
    ["a fleet in line has not drifted", running(), {}, "Drifted", "False InSync"],
    ["drift is named by its reason", running(), { old: sized(1) }, "Drifted", "True CapacityChanged"],
    ["a pause is shown", running({ paused: true }), {}, "Paused", "True Paused"],
    [
      "a fallback that is not needed is not in use",
      running({ spec: FALLBACK }),
      {},
      "OnDemandFallback",
      "False NotInUse",
    ],
    [
      "cover is shown",
      running({ spec: FALLBACK, cover: { units: 2 }, fleet: { applied: applied(FALLBACK, 2) } }),
      {},
      "OnDemandFallback",
      "True SpotShortfall",
    ],
    [
      "cover that EC2 has not launched is told apart",
      running({ spec: FALLBACK, cover: { units: 2 }, fleet: { applied: applied(FALLBACK, 2) } }),
      { old: { fulfilled: 2, onDemandFulfilled: 0 } },
      "OnDemandFallback",
      "True NotLaunched",
    ],
    [
      "instances of an older template version are shown",
      running({ spec: template("2") }),
      onVersion("1"),
      "TemplateCurrent",
      "False OlderVersion",
    ],
    [
      "instances of the current version are not",
      running({ spec: template("2") }),
      onVersion("2"),
      "TemplateCurrent",
      undefined,
    ],
    ["a cancel refused for a moment is not shown", refusedFor(9 * SECOND), {}, "CleanedUp", undefined],
    ["a cancel refused for ten seconds is", refusedFor(10 * SECOND), {}, "CleanedUp", "False CancelNotConfirmed"],
  ])("%s", (_, given, read, type, expected) => expect(pass(given, read).conditions[type]).toBe(expected));

  test("a quiet resource has three conditions and no others", () => {
    expect(Object.keys(pass(running()).conditions)).toEqual(["Ready", "Fulfilled", "Drifted"]);
  });

  test.each<Row>([
    [
      "a failure says which fleet keeps serving",
      failed,
      {},
      { messages: { Ready: "No Spot capacity. sfr-old keeps serving." } },
    ],
    [
      "capacity above the target is called a surplus",
      running(),
      { old: { fulfilled: 6 } },
      { messages: { Fulfilled: "6 of 4 units, a surplus of 2." } },
    ],
  ])("%s", check);
});

const short = after(running(), { old: { fulfilled: 3 } });

describe("the shortfall alarm", () => {
  test.each([
    ["it is quiet for under fifteen minutes", short, 14 * MINUTE, false],
    ["it is raised at fifteen minutes", short, 15 * MINUTE, true],
    ["it ends when the capacity is back", after(short, {}), HOUR, false],
    ["it is quiet during a delete", { ...short, deleting: { since: NOW } }, HOUR, false],
    ["it is quiet for a fleet that has ended", after(expired, { old: CANCELLED }), HOUR, false],
  ])("%s", (_, resource, later, raised) => expect(isLastinglyShort(resource, NOW + later)).toBe(raised));
});

describe("capacity events", () => {
  test.each<Row>([
    [
      "a change in capacity is told",
      running(),
      { old: { fulfilled: 3 } },
      { record: { outbox: { events: [{ reason: "Capacity", message: "sfr-old is active with 3 of 4 units." }] } } },
    ],
    ["the same capacity is not told again", short, { old: { fulfilled: 3 } }, { record: { outbox: { events: [] } } }],
  ])("%s", check);
});
