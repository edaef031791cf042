import { describe, expect, test } from "vitest";
import type { Fleet } from "../../src/model/fleet.ts";
import { after, check, type Row } from "./outcome.ts";
import {
  BALANCED,
  backoff,
  blocked,
  CANCELLED,
  candidate,
  DRAINED,
  fresh,
  type Given,
  HOUR,
  KEEP_INSTANCES,
  MINUTE,
  NOW,
  REPRICED,
  replacing,
  retiring,
  running,
  SECOND,
} from "./support.ts";

const deleting = { since: NOW };
const leaving = (fleet: Fleet, given: Given = {}) => fresh({ deleting, beside: [fleet], ...given });
const cancelling = leaving(retiring("cancelling"));
const unseen = retiring("retired", { observed: undefined, inService: false });

describe("a delete", () => {
  test.each<Row>([
    [
      "it cancels the serving fleet with its instances",
      running({ deleting }),
      {},
      { fleets: ["old retiring retired"], next: "Cancel old" },
    ],
    [
      "it keeps the instances if the spec says so",
      running({ deleting, spec: KEEP_INSTANCES }),
      {},
      { next: "Cancel old, keeping instances" },
    ],
    [
      "it follows an explicit terminate_instances_with_expiration",
      running({ deleting, spec: { terminate_instances_with_expiration: false } }),
      {},
      { next: "Cancel old, keeping instances" },
    ],
    [
      "it does not wait for the newest spec to be validated",
      running({ deleting, edit: REPRICED, validatedGeneration: 1 }),
      {},
      { next: "Cancel old" },
    ],
    ["it does not drain unless it is asked to", running({ deleting, spec: BALANCED }), {}, { next: "Cancel old" }],
    ["draining_timeout asks it to", running({ deleting, spec: DRAINED }), {}, { next: "Drain old deregister" }],
    [
      "it gives up a drain that has failed five times",
      running({ deleting, spec: DRAINED, backoffs: { drain: backoff(NOW, 5) } }),
      {},
      { next: "Cancel old" },
    ],
    [
      "it retires a successor too",
      replacing({ deleting }),
      {},
      { fleets: ["old retiring retired", "new retiring retired"] },
    ],
    [
      "it terminates a successor's instances, whatever the spec keeps",
      leaving(candidate("launching"), { spec: KEEP_INSTANCES }),
      {},
      { next: "Cancel new" },
    ],
    [
      "it has nothing to cancel for a fleet that was never requested",
      leaving(candidate("built")),
      {},
      { next: "remove" },
    ],
    [
      "it looks for a fleet whose request had no answer",
      leaving(candidate("requested")),
      { listed: [] },
      { fleets: ["new retiring untraced"], next: "wait" },
    ],
    [
      "it looks only until that call has surely ended",
      leaving(retiring("untraced", { calledAt: NOW })),
      { later: 90 * SECOND, listed: [] },
      { next: "remove" },
    ],
    [
      "it waits until the instances are gone",
      cancelling,
      { old: { state: "cancelled_terminating" } },
      { next: "wait" },
    ],
    [
      "with draining_timeout, it waits for a fleet that has instances and that EC2 does not describe",
      leaving(unseen, { spec: DRAINED }),
      { old: null, instances: true },
      { next: "wait" },
    ],
    [
      "but not for ever",
      leaving(unseen, { spec: DRAINED }),
      { old: null, instances: true, later: 5 * MINUTE },
      { next: "Cancel old" },
    ],
    ["and not without it", leaving(unseen), { old: null, instances: true }, { next: "Cancel old" }],
    [
      "it removes the resource once a read shows the fleet cancelled",
      cancelling,
      { old: CANCELLED },
      { next: "remove" },
    ],
    [
      "it does not wait for instances that are kept",
      leaving(retiring("cancelling", { terminate: false })),
      { old: { state: "cancelled_running" } },
      { next: "remove" },
    ],
    [
      "it terminates what an outside cancel left running",
      running({ deleting }),
      { old: { state: "cancelled_running" } },
      { next: "Cancel old" },
    ],
    [
      "it does not inherit an earlier failure",
      running({ deleting, edit: REPRICED, failure: blocked() }),
      {},
      { phase: "deleting", failure: undefined },
    ],
    ["it waits for resume", running({ deleting, paused: true }), {}, { fleets: ["old serving ready"], next: "rest" }],
    [
      "taken back, it spares the old fleet until a new one is fulfilled",
      fresh({ edit: {}, beside: [retiring("retired")] }),
      {},
      { next: "BuildLaunchSpecs fresh" },
    ],
  ])("%s", check);
});

const denied = (given: Given = {}) =>
  leaving(retiring("retired"), { backoffs: { cancel: backoff(NOW + HOUR) }, ...given });
const LATE = { later: 15 * MINUTE };

describe("a delete that EC2 keeps refusing", () => {
  test.each<Row>([
    [
      "the workflow wakes for its timeout",
      denied(),
      { later: 15 * MINUTE - 30 * SECOND },
      { failure: undefined, seconds: 30 },
    ],
    [
      "it has failed at its timeout, and says why",
      denied(),
      LATE,
      {
        phase: "deleting",
        failure: "Timeout",
        events: ["Failed"],
        messages: { Ready: expect.stringContaining("No Spot capacity.") },
      },
    ],
    [
      "the timeout is the newest spec's",
      denied({ edit: { timeouts: { delete: "1m" } } }),
      { later: MINUTE },
      { failure: "Timeout" },
    ],
    ["the failure is announced once", after(denied(), LATE), LATE, { failure: "Timeout", events: [] }],
    ["it is still followed", after(denied(), LATE), { later: HOUR }, { next: "Cancel old" }],
    ["it still finishes if the fleet goes", after(denied(), LATE), { ...LATE, old: CANCELLED }, { next: "remove" }],
    [
      "one that finishes late announces no failure",
      denied(),
      { ...LATE, old: CANCELLED },
      { next: "remove", events: [] },
    ],
    ["it does not time out while paused", denied({ paused: true }), LATE, { failure: undefined }],
  ])("%s", check);
});
