import { describe, expect, test } from "vitest";
import {
  awaitsId,
  built,
  calling,
  callRefused,
  isLost,
  isSendable,
  roleRefused,
  tokenInUse,
  withId,
} from "../../src/core/fleet/request.ts";
import { cancelRefused, cancelSent } from "../../src/core/rollout/cancel.ts";
import { ago, BAD_IMAGE, candidate, frozen, MINUTE, NOW, retiring } from "./support.ts";

const planned = frozen(candidate("planned"));
const sendable = frozen(candidate("built"));
const requested = frozen(candidate("requested"));
const refused = frozen(roleRefused(sendable, "the role fleet", BAD_IMAGE, NOW));
const DISKS = { "ami-1": "/dev/xvda" };

describe("requesting a fleet", () => {
  test.each([
    [
      "building records the root devices that the request used",
      built(planned, DISKS),
      { state: "built", applied: { rootDevices: DISKS } },
    ],
    [
      "a call is on record before it is made",
      calling(sendable, "first", NOW),
      { state: "requested", calls: ["first"], calledAt: NOW },
    ],
    [
      "a second call joins the one that has no answer",
      calling(requested, "second", NOW),
      { calls: ["first", "second"], calledAt: NOW },
    ],
    ["the same call delivered twice counts once", calling(requested, "first", NOW), { calls: ["first"] }],
    ["a refusal of the only call means that no fleet exists", callRefused(requested, "first"), { state: "built" }],
    [
      "a refusal of one call leaves the other in doubt",
      callRefused(calling(requested, "second", NOW), "second"),
      { state: "requested", calls: ["first"] },
    ],
    [
      "a refused role starts a wait for IAM",
      refused,
      { state: "built", roleRefusal: { reason: "WaitingForRole", since: NOW } },
    ],
    [
      "a token in use keeps the time of its call",
      tokenInUse(requested),
      { state: "tokenInUse", token: "new", calledAt: requested.calledAt },
    ],
    [
      "an id starts a requested fleet's trial",
      withId(requested, "sfr-1", NOW),
      { role: "candidate", state: "launching", id: "sfr-1", since: NOW },
    ],
    [
      "an id starts the trial of a fleet whose token was in use",
      withId(candidate("tokenInUse"), "sfr-1", NOW),
      { role: "candidate", state: "launching" },
    ],
    [
      "an id for a fleet that was given up only lets it be cancelled",
      withId(retiring("untraced"), "sfr-1", NOW),
      { role: "retiring", state: "retired", inService: false },
    ],
  ])("%s", (_, fleet, expected) => expect(fleet).toMatchObject(expected));

  test.each([
    ["a planned fleet has nothing to send", planned, []],
    ["a built fleet can be sent", sendable, [isSendable]],
    ["a requested fleet can be sent again, and awaits its id", requested, [isSendable, awaitsId]],
    ["a token in use awaits an id that only a listing can give", candidate("tokenInUse"), [awaitsId, isLost]],
    ["an untraced fleet awaits an id that only a listing can give", retiring("untraced"), [awaitsId, isLost]],
    ["a launching fleet is done with its request", candidate("launching"), []],
  ])("%s", (_, fleet, holding) => expect([isSendable, awaitsId, isLost].filter((is) => is(fleet))).toEqual(holding));
});

const retired = frozen(retiring("retired"));
const denied = frozen(cancelRefused(retired, BAD_IMAGE, ago(MINUTE)));

describe("cancelling a fleet", () => {
  test.each([
    [
      "a cancel is remembered with what it does to the instances",
      cancelSent(retired, false, NOW),
      { state: "cancelling", terminate: false, inService: true, cancelledAt: NOW },
    ],
    [
      "a cancel sent again starts its wait again",
      cancelSent(retiring("cancelling"), true, NOW + MINUTE),
      { cancelledAt: NOW + MINUTE },
    ],
    [
      "a refused cancel leaves the state, and says why",
      denied,
      { state: "retired", refusal: { message: "BadImage: No such image." } },
    ],
    [
      "a cancel refused again keeps the time of the first refusal",
      cancelRefused(denied, BAD_IMAGE, NOW),
      { refusal: { since: ago(MINUTE), at: NOW } },
    ],
  ])("%s", (_, fleet, expected) => expect(fleet).toMatchObject(expected));

  test("a cancel that goes through ends the refusal", () => {
    expect(cancelSent(denied, true, NOW).refusal).toBeUndefined();
  });
});
