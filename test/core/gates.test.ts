// What makes a new instance ready, and how a successor that never gets there fails.
import { describe, expect, test } from "vitest";
import type { Look } from "./look.ts";
import { after, check, pass, type Row } from "./outcome.ts";
import {
  ago,
  applied,
  BALANCED,
  backoff,
  type Fields,
  MINUTE,
  NOW,
  REPRICED,
  type Read,
  replacing,
  SECOND,
  sized,
} from "./support.ts";

const HELD_BACK = { fleets: ["old serving ready", "new candidate launching"], departures: [], next: "wait" };
const ECS = { ecs_cluster: "jobs" };
const ALARMED = { rollout: { alarms: ["errors"] } };
const WARMUP = { rollout: { warmup: "1m" } };
const showing = (health: Look, later = 0): Read => ({ health, later });
const rolling = (spec: Fields) => replacing({ spec });

describe("old instances go only for ready ones", () => {
  test.each<Row>([
    ["EC2's count alone takes nothing away", rolling({}), { health: false }, { ...HELD_BACK, next: "CheckHealth" }],
    ["pending instances are not ready", rolling({}), showing({ pending: ["new"] }), HELD_BACK],
    ["one pending instance holds its batch back", rolling({}), showing({ pending: ["new-4"] }), HELD_BACK],
    ["nor are those that fail a status check", rolling({}), showing({ impaired: ["new"] }), HELD_BACK],
    [
      "nor those that a target group finds unhealthy, with no draining_timeout set",
      rolling(BALANCED),
      showing({ unhealthy: ["new"] }),
      { ...HELD_BACK, events: ["WaitingForHealth"] },
    ],
    ["nor those that are not registered yet", rolling(BALANCED), showing({ deregistered: ["new"] }), HELD_BACK],
    ["nor those that are not active in their cluster", rolling(ECS), showing({ draining: ["new"] }), HELD_BACK],
    ["healthy ones let the old ones leave", rolling(BALANCED), {}, { next: "Drain old deregister" }],
    ["with nothing to drain, the old fleet is cancelled whole", rolling({}), {}, { next: "Cancel old" }],
    [
      "old instances that are unhealthy themselves go for ready ones too",
      rolling(BALANCED),
      showing({ unhealthy: ["old"] }),
      { next: "Drain old deregister" },
    ],
    ["but not for new ones that are no better", rolling(BALANCED), showing({ unhealthy: ["old", "new"] }), HELD_BACK],
  ])("%s", check);
});

const FRESH: Look = { justLaunched: ["new"] };
const warming = after(rolling(WARMUP), showing(FRESH));

describe("a warm-up", () => {
  test.each<Row>([
    ["it holds healthy instances back", warming, showing(FRESH, 59 * SECOND), { ...HELD_BACK, seconds: 1 }],
    ["then they are ready", warming, showing(FRESH, MINUTE), { next: "Cancel old" }],
    [
      "it starts again for an instance that was impaired meanwhile",
      after(warming, showing({ ...FRESH, impaired: ["new-1"] }, 30 * SECOND), showing(FRESH, 35 * SECOND)),
      showing(FRESH, 90 * SECOND),
      HELD_BACK,
    ],
  ])("%s", check);
});

const SICK: Look = { unhealthy: ["new"] };
const sick = after(rolling(BALANCED), showing(SICK));
const flapped = (times: number) =>
  Array.from({ length: times }).reduce<ReturnType<typeof rolling>>(
    (record) => after(record, showing({}), showing(SICK)),
    sick,
  );

describe("a rollout fails", () => {
  test.each<Row>([
    [
      "for good, with the load balancer's reason, when its instances are not healthy in time",
      sick,
      showing(SICK, 10 * MINUTE),
      {
        failure: "Unhealthy",
        retryIn: undefined,
        record: { failure: { message: expect.stringContaining("Target.Timeout") } },
      },
    ],
    [
      "for now, when EC2 launched them too late for a fair trial",
      after(rolling(BALANCED), { new: { fulfilled: 0 } }, showing(SICK, 9 * MINUTE)),
      showing(SICK, 10 * MINUTE),
      { failure: "Timeout", retryIn: MINUTE },
    ],
    [
      "at ready_timeout, if that is set",
      after(rolling({ ...BALANCED, rollout: { ready_timeout: "2m" } }), showing(SICK)),
      showing(SICK, 2 * MINUTE),
      { failure: "Unhealthy" },
    ],
    ["not when its instances have relapsed four times", flapped(3), showing(SICK), { failure: undefined }],
    ["when they have relapsed five times", flapped(5), showing(SICK), { failure: "Unhealthy" }],
    [
      "when an alarm fires",
      rolling(ALARMED),
      showing({ pending: ["new"], alarms: { errors: "ALARM" } }),
      { failure: "AlarmFiring", retryIn: undefined },
    ],
    [
      "when an alarm fires just as the last batch is ready",
      rolling(ALARMED),
      showing({ alarms: { errors: "ALARM" } }),
      { failure: "AlarmFiring", serving: { token: "old" } },
    ],
    ["when an alarm does not exist", rolling(ALARMED), showing({ pending: ["new"] }), { failure: "AlarmNotFound" }],
    [
      "not when an alarm lacks data",
      rolling(ALARMED),
      showing({ alarms: { errors: "INSUFFICIENT_DATA" } }),
      { next: "Cancel old" },
    ],
    [
      "not for an alarm while it only heals",
      replacing({ spec: ALARMED, successor: { purpose: "heal" } }),
      showing({ pending: ["new"], alarms: { errors: "ALARM" } }),
      { failure: undefined },
    ],
    [
      "for now, when health could not be read five times in a row",
      replacing({ backoffs: { health: backoff(NOW + MINUTE, 5) } }),
      {},
      { failure: "NoCapacity", retryIn: MINUTE },
    ],
  ])("%s", check);
});

test("a batch that begins in the look that finds the last one ready gets a time of its own", () => {
  const spec = { rollout: { max_surge: 1, max_unavailable: 1 } };
  const hold = { total: 1, onDemand: 0, cover: 0, keepsExcess: false };
  const shrunk = { total: 3, onDemand: 0, cover: 0, keepsExcess: true };
  const given = replacing({
    spec,
    fleet: { hold: shrunk, applied: { ...applied(spec), hold: shrunk } },
    successor: { hold, applied: { ...applied({ ...spec, ...REPRICED }), hold } },
    rollout: { since: ago(MINUTE), batch: { token: "new", target: 1, waitingSince: ago(MINUTE), setbacks: 0 } },
  });
  const { record } = pass(given, { old: sized(3), new: sized(1) });
  expect(record.rollout?.batch).toMatchObject({ target: 2, waitingSince: NOW, setbacks: 0 });
});
