import { describe, expect, test } from "vitest";
import { submitted } from "../../src/core/commands.ts";
import type { Candidate } from "../../src/model/fleet.ts";
import { after, check, type Row } from "./outcome.ts";
import {
  AUTOSCALED,
  ago,
  applied,
  BALANCED,
  blocked,
  candidate,
  type Fields,
  fresh,
  type Given,
  hash,
  KEEP_INSTANCES,
  MINUTE,
  NOW,
  patchTo,
  REPRICED,
  retiring,
  running,
  SECOND,
  SINGLE,
  sized,
  wrote,
} from "./support.ts";

describe("planning a fleet", () => {
  test.each<Row>([
    [
      "one that is revived with more than is now wanted keeps its excess, so that it is drained",
      fresh({
        spec: BALANCED,
        edit: { target_capacity: 0 },
        beside: [retiring("yielding", { judgedAt: NOW, inService: false, applied: applied(BALANCED) })],
      }),
      { health: false },
      { events: ["Revived"], candidate: { hold: { total: 0, keepsExcess: true } } },
    ],
    [
      "a new generation is validated before anything else",
      fresh({ validatedGeneration: 0 }),
      {},
      { next: "Validate", fleets: [] },
    ],
    [
      "a resource with no fleet plans one under a fresh token",
      fresh(),
      {},
      { next: "BuildLaunchSpecs fresh", candidate: { state: "planned", purpose: "create", applied: applied() } },
    ],
    [
      "a single instance is planned on its own back end",
      fresh({ spec: SINGLE }),
      {},
      { candidate: { backend: "spot-instance" } },
    ],
    [
      "an edit that needs a new fleet plans one beside the old",
      running({ edit: REPRICED }),
      {},
      { fleets: ["old serving ready", "fresh candidate planned"], events: ["Replacing"] },
    ],
    [
      "a taint plans a replacement of the same spec",
      running({ edit: {}, taintedAt: 2 }),
      {},
      { candidate: { purpose: "replace", applied: applied() } },
    ],
    [
      "submissions in quick succession make no fleet for two seconds",
      { ...submitted(fresh(), hash(), { by: "ann", cause: "submit", at: NOW }), validatedGeneration: 2 },
      {},
      { next: "wait", seconds: 2 },
    ],
    [
      "no fleet is planned while EC2 denies knowing the old one",
      running({ edit: REPRICED }),
      { old: null },
      { fleets: ["old serving ready"], next: "wait", settled: false },
    ],
    ["no fleet is planned while paused", fresh({ paused: true }), {}, { fleets: [], next: "rest" }],
    ["no fleet is planned from a first spec that has failed", fresh({ failure: blocked() }), {}, { fleets: [] }],
  ])("%s", check);
});

const first = (state: Candidate["state"], rest = {}) =>
  fresh({ beside: [candidate(state, {}, { generation: 1, purpose: "create", ...rest })] });

describe("a candidate on its way to an id", () => {
  test.each<Row>([
    [
      "a planned fleet waits for its time",
      first("planned", { notBefore: NOW + 2 * SECOND }),
      {},
      { next: "wait", seconds: 2 },
    ],
    ["a planned fleet is built once its time has come", first("planned"), {}, { next: "BuildLaunchSpecs new" }],
    ["a built fleet is requested", first("built"), {}, { next: "RequestWithRetry new" }],
    [
      "a request with no answer is sent again under the same token",
      first("requested"),
      {},
      { next: "RequestWithRetry new" },
    ],
    [
      "a request with no answer is found in a listing by its token",
      first("requested"),
      { listed: ["new"] },
      { serving: { id: "sfr-new", state: "launching" }, events: ["Recovered"] },
    ],
    [
      "a token in use is looked for, and not sent again",
      first("tokenInUse"),
      { listed: [] },
      { next: "wait", fleets: ["new candidate tokenInUse"] },
    ],
    [
      "a token in use is found in a listing",
      first("tokenInUse"),
      { listed: ["new"] },
      { fleets: ["new serving launching"] },
    ],
    [
      "a token in use that no listing shows for 90 seconds fails, and is still looked for",
      first("tokenInUse", { calledAt: ago(90 * SECOND) }),
      { listed: [] },
      { fleets: ["new retiring untraced"], failure: "IdempotentParameterMismatch", retryIn: MINUTE },
    ],
    [
      "nothing is requested while paused",
      { ...first("built"), paused: true },
      {},
      { next: "rest", fleets: ["new candidate built"] },
    ],
  ])("%s", check);
});

/** Generation 2 has this candidate, and generation 3 is `newest`. */
function overtaken(state: Candidate["state"], newest: Fields, rest: Given = {}) {
  const second = running({ edit: REPRICED, beside: [candidate(state, REPRICED)] });
  return {
    ...second,
    desired: { ...second.desired, generation: 3, spec: hash(newest) },
    validatedGeneration: 3,
    ...rest,
  };
}
const LARGER = { ...REPRICED, target_capacity: 6 };
const DEARER = { spot_price: "0.09" };

describe("a candidate that a newer submission overtakes", () => {
  test.each<Row>([
    [
      "a planned fleet is forgotten when the edit is taken back",
      overtaken("planned", {}),
      {},
      { fleets: ["old serving ready"] },
    ],
    [
      "a built fleet is forgotten when the edit is taken back",
      overtaken("built", {}),
      {},
      { fleets: ["old serving ready"] },
    ],
    [
      "a built fleet is planned afresh for any newer spec",
      overtaken("built", LARGER),
      {},
      { candidate: { token: "fresh", applied: applied(LARGER) } },
    ],
    [
      "a built fleet is planned afresh for a taint",
      overtaken("built", REPRICED, { taintedAt: 3 }),
      {},
      { candidate: { token: "fresh" } },
    ],
    [
      "a requested fleet may exist, so it is looked for when the edit is taken back",
      overtaken("requested", {}),
      {},
      { fleets: ["old serving ready", "new retiring untraced"] },
    ],
    [
      "a requested fleet is kept if changes in place can make it the wanted one",
      overtaken("requested", LARGER),
      {},
      { next: "RequestWithRetry new" },
    ],
    [
      "a launching fleet is cancelled when the edit is taken back",
      overtaken("launching", {}),
      {},
      { next: "Cancel new", events: ["Superseded"] },
    ],
    [
      "a launching fleet takes a newer edit in place, and does not take over before",
      overtaken("launching", LARGER),
      {},
      { next: "Modify new target_capacity=6", serving: { token: "old" } },
    ],
    [
      "a launching fleet gives way when the newer edit needs another",
      overtaken("launching", DEARER),
      {},
      { fleets: ["old serving ready", "new retiring yielding", "fresh candidate planned"] },
    ],
    [
      "a launching fleet gives way to a taint",
      overtaken("launching", REPRICED, { taintedAt: 3 }),
      {},
      { next: "Cancel new", candidate: { token: "fresh" } },
    ],
    [
      "a fleet whose cancel has just been refused still takes the room of a new one",
      fresh({ beside: [retiring("retired", { inService: false, refusal: { message: "No.", since: NOW, at: NOW } })] }),
      {},
      { fleets: ["old retiring retired"] },
    ],
    [
      "but not once that has lasted",
      fresh({
        beside: [retiring("retired", { inService: false, refusal: { message: "No.", since: ago(MINUTE), at: NOW } })],
      }),
      {},
      { next: "BuildLaunchSpecs fresh" },
    ],
    [
      "a fleet that never served loses its instances, whatever the spec keeps",
      overtaken("launching", KEEP_INSTANCES),
      {},
      { next: "Cancel new" },
    ],
    [
      "a launching fleet is left as it is while paused",
      overtaken("launching", {}, { paused: true }),
      {},
      { fleets: ["old serving ready", "new candidate launching"] },
    ],
  ])("%s", check);
});

const retrying = (earlier: object) =>
  fresh({
    beside: [retiring("untraced", { calledAt: ago(MINUTE), ...earlier })],
    failure: blocked(NOW),
    settled: { generation: 1 },
  });

describe("a retry after a request whose fate is unknown", () => {
  test.each<Row>([
    [
      "it sends the stored request again under the same token",
      retrying({ applied: applied() }),
      { listed: [] },
      { fleets: ["old candidate requested"], next: "RequestWithRetry old" },
    ],
    [
      "it waits if that request cannot be sent again",
      retrying({}),
      {},
      { fleets: ["old retiring untraced"], next: "wait" },
    ],
    [
      "it takes a fresh token once the search is over",
      retrying({}),
      { later: 6 * MINUTE, listed: [] },
      { fleets: ["fresh candidate planned"] },
    ],
  ])("%s", check);
});

test("a batch's number is not taken for someone else's when it shows only after the batch was given up", () => {
  const hold = { total: 8, onDemand: 0, cover: 0, keepsExcess: true };
  const patch = patchTo(AUTOSCALED);
  const writes = wrote(
    { ...patch, target: { ...patch.target, hold, overlay: { target_capacity: 8 } } },
    "accepted",
    NOW,
  );
  const rollout = { since: NOW, external: { total: 4, onDemand: 0 } };
  const resource = running({ spec: AUTOSCALED, rollout, fleet: { writes } });
  expect(after(resource, { old: sized(8) }).rollout?.external?.total).toBe(4);
});

test("the capacity that someone else wants is remembered while a first batch is being requested", () => {
  const hold = { total: 1, onDemand: 0, cover: 0, keepsExcess: false };
  const rollout = { since: NOW, external: { total: 9, onDemand: 0 } };
  const requesting = fresh({ spec: AUTOSCALED, rollout, beside: [candidate("requested", AUTOSCALED, { hold })] });
  expect(after(requesting, {}).rollout).toEqual(rollout);
});
