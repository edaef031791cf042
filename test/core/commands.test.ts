import { describe, expect, test } from "vitest";
import { deleted, imported, type Origin, submitted } from "../../src/core/commands.ts";
import { paused, resumed } from "../../src/core/pause.ts";
import { EMPTY_OUTBOX, type Resource } from "../../src/model/resource.ts";
import { check, type Row } from "./outcome.ts";
import {
  ago,
  backoff,
  blocked,
  type Fields,
  fresh,
  frozen,
  HOUR,
  hash,
  MINUTE,
  NOW,
  observed,
  REPRICED,
  replacing,
  running,
  SECOND,
  starting,
} from "./support.ts";

type Case = [title: string, resource: Resource, expected: object];
const has = (...[, resource, expected]: Case) => expect(resource).toMatchObject(expected);
const told = (...reasons: string[]) => ({ outbox: { events: reasons.map((reason) => ({ reason })) } });

const submit = (given: Resource, fields: Fields, cause: Origin["cause"] = "submit") =>
  submitted(frozen(given), hash(fields), { by: "ann", cause, at: NOW });
const tainted = running({ edit: {}, taintedAt: 2 });
const taintFailed = { ...tainted, failure: blocked() };

describe("submitting", () => {
  test.each<Case>([
    [
      "a submission makes the next generation, still to be validated",
      submit(running(), REPRICED),
      {
        desired: { generation: 2, spec: hash(REPRICED), hurried: undefined },
        validatedGeneration: 1,
        ...told("Submitted"),
      },
    ],
    [
      "one that comes before the last has settled is hurried",
      submit(starting(), REPRICED),
      { desired: { hurried: true } },
    ],
    ["it takes a delete back", submit(running({ deleting: { since: NOW } }), {}), { deleting: undefined }],
    ["it starts with no failure", submit(running({ failure: blocked() }), {}), { failure: undefined }],
    ["it does not end a pause", submit(running({ paused: true }), {}), { paused: true }],
    ["a taint marks every earlier fleet", submit(running(), {}, "taint"), { taintedAt: 2 }],
    ["a taint under way outlives another spec", submit(tainted, { target_capacity: 6 }), { taintedAt: 2 }],
    ["a failed taint is tried again by the same spec", submit(taintFailed, {}), { taintedAt: 2 }],
    [
      "a failed taint is dropped by another spec",
      submit(taintFailed, { target_capacity: 6 }),
      { taintedAt: undefined },
    ],
    ["a failed taint is dropped by a rollback", submit(taintFailed, {}, "rollback"), { taintedAt: undefined }],
  ])("%s", has);

  test.each([
    ["a submission ends every backoff", (given: Resource) => submit(given, {})],
    ["a delete ends every backoff", (given: Resource) => deleted(given, "ann", false, NOW)],
  ])("%s", (_, command) =>
    expect(command(running({ backoffs: { cancel: backoff(NOW + HOUR) } })).backoffs).toEqual({}),
  );
});

const deleting = frozen(running({ deleting: { since: ago(HOUR), overdue: true } }));
const resume = (given: Resource) => resumed(frozen({ ...given, paused: true }), "ann", NOW);

describe("deleting, pausing and resuming", () => {
  test.each<Case>([
    [
      "a delete starts its timeout, and makes no generation",
      deleted(running(), "ann", false, NOW),
      { deleting: { since: NOW }, desired: { generation: 1 }, ...told("Deleting") },
    ],
    [
      "asking again does not restart the timeout",
      deleted(running({ deleting: { since: ago(MINUTE) } }), "ann", false, NOW),
      { deleting: { since: ago(MINUTE) }, ...told() },
    ],
    ["a pause is announced", paused(running(), "ann"), { paused: true, ...told("Paused") }],
    ["a second pause is not", paused(running({ paused: true }), "ann"), told()],
    ["a resume prompts a fresh look", resume(running()), { paused: undefined, promptedAt: NOW, ...told("Resumed") }],
    ["a resume with no pause does nothing", resumed(running(), "ann", NOW), told()],
    [
      "a resume restarts the timeout of every waiting fleet",
      resume(replacing({ fleet: { state: "updating", since: ago(HOUR) } })),
      { fleets: [{ since: NOW }, { since: NOW }] },
    ],
    ["a resume restarts the timeout of a delete", resume(deleting), { deleting: { since: NOW } }],
  ])("%s", has);

  test("asking again after a delete has failed starts a fresh timeout", () => {
    expect(deleted(deleting, "ann", true, NOW).deleting).toEqual({ since: NOW });
  });
});

const found = {
  id: "sfr-old",
  token: "old",
  backend: "spot-fleet",
  observed: observed(),
  tagging: {},
  rootDevices: {},
};
const adopted = { ...imported(fresh({ submittedAt: NOW }), found), outbox: EMPTY_OUTBOX };

describe("importing", () => {
  test.each<Row>([
    [
      "the fleet serves as it is, and nothing is written",
      adopted,
      { instances: true },
      { fleets: ["old serving ready"], next: "rest", settled: true },
    ],
    [
      "a stale read without our ownership tags is no drift",
      adopted,
      { old: { bare: true } },
      { next: "wait", drift: undefined },
    ],
    [
      "ownership tags that never show are sent again",
      adopted,
      { later: 10 * SECOND, old: { bare: true } },
      { patch: { tags: { "spotkeeper:token": "old" } } },
    ],
  ])("%s", check);
});
