import { describe, expect, test } from "vitest";
import { after, check, type Row } from "./outcome.ts";
import {
  ago,
  backoff,
  CANCELLED,
  HOUR,
  inError,
  MINUTE,
  NO_CAPACITY,
  NOW,
  patchTo,
  REPORT,
  REPRICED,
  running,
  SECOND,
  sized,
  starting,
  WORKED,
  wrote,
} from "./support.ts";

const missing = after(running(), { old: null });
const SERVES = ["old serving ready"];
const RECREATED = ["old serving ready", "fresh candidate planned"];

describe("a fleet that is lost", () => {
  test.each<Row>([
    [
      "a cancelled fleet is made again at once",
      running(),
      { old: CANCELLED },
      { drift: "FleetCancelled", next: "BuildLaunchSpecs fresh", candidate: { purpose: "heal" } },
    ],
    [
      "under report the resource has failed instead",
      running({ spec: REPORT }),
      { old: CANCELLED },
      { fleets: SERVES, phase: "failed", failure: "FleetCancelled" },
    ],
    [
      "while paused it is only reported",
      running({ paused: true }),
      { old: CANCELLED },
      { fleets: SERVES, drift: "FleetCancelled" },
    ],
    [
      "a read that shows a cancelled fleet alive is stale",
      after(running({ spec: REPORT }), { old: CANCELLED }),
      {},
      { serving: { observed: { state: "cancelled" } } },
    ],
    [
      "a read that shows an active fleet as submitted is stale",
      running(),
      { old: { state: "submitted" } },
      { serving: { observed: { state: "active" } } },
    ],
    [
      "a cancelled fleet that EC2 has forgotten is cancelled, and not missing",
      after(running({ spec: REPORT }), { old: CANCELLED }),
      { old: null },
      { serving: { observed: { state: "cancelled" }, timeline: expect.not.objectContaining({ missingSince: NOW }) } },
    ],
    [
      "one denial by EC2 is not believed",
      running(),
      { old: null, instances: {} },
      { fleets: SERVES, drift: undefined, next: "wait" },
    ],
    ["nor are 29 seconds of them", missing, { later: 29 * SECOND, old: null, instances: {} }, { fleets: SERVES }],
    [
      "after 30 seconds its instances are looked for",
      missing,
      { later: 30 * SECOND, old: null },
      { fleets: SERVES, next: "ReadBack" },
    ],
    [
      "with no instances it has vanished, and is made again",
      missing,
      { later: 30 * SECOND, old: null, instances: {} },
      { fleets: RECREATED, drift: "FleetVanished" },
    ],
    [
      "while its instances run it has not",
      missing,
      { later: 299 * SECOND, old: null, instances: true },
      { fleets: SERVES },
    ],
    [
      "nor after five minutes, but that is reported",
      missing,
      { later: 5 * MINUTE, old: null, instances: true },
      { fleets: SERVES, drift: undefined, phase: "failed", failure: "FleetNotShown" },
    ],
    [
      "one good read starts the count again",
      after(missing, { later: 20 * SECOND }),
      { later: 30 * SECOND, old: null, instances: {} },
      { fleets: SERVES },
    ],
    [
      "a vanished fleet that comes back needs no successor",
      after(missing, { later: 5 * MINUTE, old: null }),
      { later: 5 * MINUTE },
      { fleets: SERVES, drift: undefined },
    ],
  ])("%s", check);
});

const recreated = (retryAt: number) => running({ backoffs: { recreate: backoff(retryAt, 2) } });

describe("a fleet that keeps being lost", () => {
  test.each<Row>([
    [
      "the first recreation sets a pause of two seconds before the next",
      running(),
      { old: CANCELLED },
      { record: { backoffs: { recreate: { attempts: 1, retryAt: NOW + 2 * SECOND } } } },
    ],
    [
      "a short pause is sat out without showing as failed",
      recreated(NOW + 6 * SECOND),
      { old: CANCELLED },
      { phase: "creating", seconds: 6 },
    ],
    [
      "a long pause shows as failed, with its end",
      recreated(NOW + 5 * MINUTE),
      { old: CANCELLED },
      { fleets: SERVES, phase: "failed", retryIn: 5 * MINUTE },
    ],
    [
      "a recreated fleet that is cancelled before it was active is made again",
      starting({ fleet: { purpose: "heal" } }),
      { old: CANCELLED },
      { candidate: { purpose: "heal" }, failure: undefined },
    ],
    [
      "an edit does not wait for the pause",
      running({ edit: REPRICED, backoffs: { recreate: backoff(NOW + HOUR) } }),
      { old: CANCELLED },
      { next: "BuildLaunchSpecs fresh" },
    ],
  ])("%s", check);
});

const ERROR = inError(NO_CAPACITY, 1);
const erring = after(running(), { old: ERROR });

describe("a fleet in error", () => {
  test.each<Row>([
    [
      "an error on a fleet that has worked is drift, and no failure",
      running(),
      { old: ERROR },
      { drift: "FleetInError", phase: "active" },
    ],
    ["it is given five minutes", erring, { later: 299 * SECOND, old: ERROR }, { fleets: SERVES }],
    [
      "then it is replaced",
      erring,
      { later: 5 * MINUTE, old: ERROR },
      { candidate: { purpose: "heal" }, phase: "replacing" },
    ],
    [
      "it is not replaced while it has its capacity",
      erring,
      { later: HOUR, old: inError(NO_CAPACITY, 4) },
      { fleets: SERVES },
    ],
    [
      "it is not replaced if it never worked",
      after(starting(), { old: ERROR }),
      { later: HOUR, old: ERROR },
      { candidate: undefined },
    ],
    [
      "being modified does not restart its five minutes",
      after(erring, { old: { state: "modifying", fulfilled: 1 } }),
      { later: 5 * MINUTE, old: ERROR },
      { fleets: RECREATED },
    ],
    [
      "an edit gets five minutes of its own to cure it",
      running({
        edit: { target_capacity: 2 },
        fleet: {
          timeline: { ...WORKED, error: { since: ago(HOUR) } },
          writes: wrote(patchTo({ target_capacity: 2 }), "accepted", NOW),
        },
      }),
      { old: { ...ERROR, ...sized(2) } },
      { candidate: undefined },
    ],
    [
      "its replacement is dropped if it recovers",
      after(erring, { later: 5 * MINUTE, old: ERROR }),
      { later: 5 * MINUTE },
      { fleets: SERVES },
    ],
  ])("%s", check);
});

const drifted = after(running({ spec: REPORT }), { old: sized(1) });

describe("the account of drift", () => {
  test.each<Row>([
    [
      "new drift is announced, with both values",
      running({ spec: REPORT }),
      { old: sized(1) },
      { events: ["Drifted"], messages: { Drifted: "target_capacity is 1 and should be 4." } },
    ],
    ["the same drift is not announced again", drifted, { old: sized(1) }, { events: [], drift: "CapacityChanged" }],
    ["it is over when a read shows the fleet in line", drifted, {}, { events: ["Healed"], drift: undefined }],
    [
      "it is not over on a read that could not show it",
      drifted,
      { old: { state: "modifying" } },
      { drift: "CapacityChanged" },
    ],
    [
      "a repair is over only when it has been read back",
      after(running(), { old: sized(1) }),
      {},
      { drift: "CapacityChanged", next: "ReadBack" },
    ],
    [
      "a repair that is read back is announced as healed",
      after(running(), { old: sized(1) }),
      { instances: true },
      { drift: undefined, events: ["Healed"] },
    ],
  ])("%s", check);
});
