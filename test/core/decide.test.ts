import { describe, expect, test } from "vitest";
import { assessResource } from "../../src/core/assess.ts";
import type { Decision } from "../../src/core/decide.ts";
import type { Resource } from "../../src/model/resource.ts";
import {
  AUTOSCALED,
  ago,
  applied,
  blocked,
  CANCELLED,
  fresh,
  frozen,
  iso,
  launching,
  MINUTE,
  NOW,
  observed,
  REPORT,
  REPRICED,
  running,
  type Shown,
  SINGLE,
  sized,
  template,
  WORKED,
  world,
} from "./support.ts";

const SIX = { target_capacity: 6 };
const LOCAL = { wait_for_fulfillment: true };
const STUCK = { timeline: { ...WORKED, error: { since: ago(5 * MINUTE) } }, observed: observed({ fulfilled: 1 }) };
const GONE = { observed: observed(CANCELLED) };
const ENDED = { spec: { valid_until: iso(NOW) }, fleet: GONE };
const TAGGED = { tags: { team: "a", tier: "web" } };

type Expected = [action: Decision["action"], edit: Decision["edit"], changed?: string[]];

function decides(_: string, resource: Resource, old: Shown, [action, edit, changed]: Expected) {
  const decision = assessResource(frozen(resource), world(resource, { old }))?.decision;
  expect(decision).toMatchObject({ action, edit });
  if (changed) expect(decision?.changes.map(({ path }) => path)).toEqual(changed);
}

type Case = Parameters<typeof decides>;

describe("edits", () => {
  test.each<Case>([
    ["with no fleet, one is created", fresh(), {}, ["create", "replace"]],
    ["the same spec changes nothing", running({ edit: {} }), {}, ["none", "none", []]],
    [
      "a price spelt differently changes nothing",
      running({ spec: { spot_price: 0.05 }, edit: { spot_price: "0.050" } }),
      {},
      ["none", "none"],
    ],
    ["a default spelt out changes nothing", running({ edit: { fleet_type: "maintain" } }), {}, ["none", "none"]],
    ["a policy edit is local", running({ edit: LOCAL }), {}, ["update", "local"]],
    ["capacity changes in place", running({ edit: SIX }), {}, ["update", "in-place", ["target_capacity"]]],
    ["capacity goes to zero in place", running({ edit: { target_capacity: 0 } }), {}, ["update", "in-place"]],
    ["a template version changes in place", running({ edit: template("2") }), {}, ["update", "in-place"]],
    ["a price needs a new fleet", running({ edit: REPRICED }), {}, ["replace", "replace"]],
    [
      "the largest of several edits decides",
      running({ edit: { ...LOCAL, ...SIX, ...REPRICED } }),
      {},
      ["replace", "replace"],
    ],
    [
      "a one-time fleet cannot be resized in place",
      running({ spec: { fleet_type: "request" }, edit: SIX }),
      {},
      ["replace", "replace"],
    ],
    ["an edit to an ignored field counts for nothing", running({ spec: AUTOSCALED, edit: SIX }), {}, ["none", "none"]],
    [
      "ignoring the templates does not hide a switch away from them",
      running({ spec: { ignore_changes: ["launch_template_config"] }, edit: launching() }),
      {},
      ["replace", "replace"],
    ],
    [
      "supplying user data that an import could not read changes nothing",
      running({
        spec: SINGLE,
        edit: { user_data: "#!/bin/sh" },
        fleet: { applied: { ...applied(SINGLE), unread: { groups: {}, userData: true } } },
      }),
      {},
      ["none", "none"],
    ],
    ["a taint replaces with no edit", running({ edit: {}, taintedAt: 2 }), {}, ["replace", "replace", []]],
    [
      "a fleet made for the taint is not tainted",
      running({ edit: {}, taintedAt: 2, fleet: { generation: 2 } }),
      {},
      ["none", "none"],
    ],
  ])("%s", decides);
});

describe("drift", () => {
  test.each<Case>([
    ["it is undone under heal", running(), sized(1), ["update", "none", ["target_capacity"]]],
    ["it is left under report", running({ spec: REPORT }), sized(1), ["none", "none", []]],
    [
      "it is left under report when something else is edited",
      running({ spec: REPORT, edit: { tags: { a: "b" } } }),
      sized(1),
      ["update", "in-place", ["tags.a"]],
    ],
    [
      "an edit to the drifted setting takes the place of the repair",
      running({ edit: SIX }),
      sized(1),
      ["update", "in-place", ["target_capacity"]],
    ],
    [
      "an edit to one tag does not take the place of another's repair",
      running({ spec: TAGGED, edit: { tags: { team: "b", tier: "web" } } }),
      { tags: { team: "a" } },
      ["update", "in-place", ["tags.team", "tags.tier"]],
    ],
    ["what cannot change on a live fleet is not compared", running(), { settings: REPRICED }, ["none", "none"]],
  ])("%s", decides);
});

describe("a fleet that is gone, has ended or is stuck", () => {
  test.each<Case>([
    ["a lost fleet is created again under heal", running({ fleet: GONE }), CANCELLED, ["create", "none"]],
    ["a lost fleet stays lost under report", running({ spec: REPORT, fleet: GONE }), CANCELLED, ["none", "none"]],
    [
      "a local edit does not bring it back under report",
      running({ spec: REPORT, edit: LOCAL, fleet: GONE }),
      CANCELLED,
      ["update", "local"],
    ],
    [
      "an edit that EC2 must hear of does",
      running({ spec: REPORT, edit: SIX, fleet: GONE }),
      CANCELLED,
      ["create", "in-place"],
    ],
    ["an ended fleet is not created again", running(ENDED), CANCELLED, ["none", "none"]],
    [
      "an edit in place does not bring an ended fleet back",
      running({ ...ENDED, edit: SIX }),
      CANCELLED,
      ["update", "in-place"],
    ],
    ["an edit that needs a new fleet does", running({ ...ENDED, edit: REPRICED }), CANCELLED, ["create", "replace"]],
    ["so does a taint", running({ ...ENDED, edit: {}, taintedAt: 2 }), CANCELLED, ["create", "replace"]],
    ["a stuck fleet is replaced under heal", running({ fleet: STUCK }), {}, ["replace", "none"]],
    ["a stuck fleet is left under report", running({ spec: REPORT, fleet: STUCK }), {}, ["none", "none"]],
    ["an edit gets the chance to cure a stuck fleet", running({ edit: SIX, fleet: STUCK }), {}, ["update", "in-place"]],
    ["a repair gets the chance to cure a stuck fleet", running({ fleet: STUCK }), sized(9), ["update", "none"]],
    [
      "a stuck fleet is left to a failed generation's own retries",
      running({ edit: REPRICED, failure: blocked(NOW + MINUTE), fleet: STUCK }),
      {},
      ["none", "none"],
    ],
  ])("%s", decides);
});
