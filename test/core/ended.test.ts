import { describe, test } from "vitest";
import { check, type Row } from "./outcome.ts";
import {
  ago,
  applied,
  CANCELLED,
  type Given,
  HOUR,
  iso,
  NOW,
  running,
  SECOND,
  SINGLE,
  starting,
  WORKED,
} from "./support.ts";

const SIX = { target_capacity: 6 };
const READY = ["old serving ready"];
const ONE_TIME = { fleet_type: "request" };
const EXPIRED = { valid_until: iso(NOW) };
const ENDED = ["old serving ended"];
const ended = (given: Given) => running({ spec: EXPIRED, fleet: { state: "ended" }, ...given });

describe("a fleet that runs its course", () => {
  test.each<Row>([
    [
      "an expired fleet has ended, which is no drift",
      running({ spec: EXPIRED }),
      { old: CANCELLED },
      { fleets: ENDED, phase: "ended", drift: undefined, events: ["Ended"] },
    ],
    [
      "it can end while it is launching",
      starting({ spec: EXPIRED, fleet: { timeline: WORKED } }),
      { old: CANCELLED },
      { fleets: ENDED },
    ],
    [
      "it can end while it is updating",
      running({ spec: EXPIRED, fleet: { state: "updating", since: NOW } }),
      { old: CANCELLED },
      { fleets: ENDED },
    ],
    [
      "it can end while it is scheduled",
      running({ spec: EXPIRED, fleet: { state: "scheduled" } }),
      { old: CANCELLED },
      { fleets: ENDED },
    ],
    [
      "a one-time fleet has ended when it is cancelled",
      running({ spec: ONE_TIME }),
      { old: CANCELLED },
      { fleets: ENDED },
    ],
    [
      "a one-time fleet has ended when its last instance has",
      running({ spec: ONE_TIME }),
      { old: { fulfilled: 0 } },
      { fleets: ENDED },
    ],
    [
      "a one-time fleet with an instance left has not",
      running({ spec: ONE_TIME }),
      { old: { fulfilled: 1 } },
      { fleets: READY },
    ],
    [
      "an empty read just after a one-time fleet was fulfilled is stale",
      running({ spec: ONE_TIME, fleet: { timeline: { ...WORKED, firstFulfilledAt: ago(SECOND) } } }),
      { old: { fulfilled: 0 } },
      { fleets: READY },
    ],
    [
      "a one-time instance has ended when its request has",
      running({ spec: { ...SINGLE, spot_type: "one-time" } }),
      { old: CANCELLED },
      { fleets: ENDED },
    ],
    [
      "an edit in place to an ended fleet is only stored",
      ended({ edit: SIX }),
      { old: CANCELLED, instances: {} },
      { serving: { state: "ended", applied: applied({ ...EXPIRED, ...SIX }) }, next: "rest" },
    ],
    [
      "while paused, even that edit waits",
      ended({ edit: SIX, paused: true }),
      { old: CANCELLED },
      { serving: { applied: applied(EXPIRED) } },
    ],
    [
      "an edit that needs a new fleet makes one",
      ended({ edit: { valid_until: iso(NOW + HOUR) } }),
      { old: CANCELLED },
      { candidate: { purpose: "create" } },
    ],
  ])("%s", check);
});
