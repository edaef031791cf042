import { describe, test } from "vitest";
import { check, type Row } from "./outcome.ts";
import {
  AUTOSCALED,
  applied,
  blocked,
  CANCELLED,
  FALLBACK,
  type Fields,
  type Given,
  KEEP_INSTANCES,
  launching,
  NOW,
  REPORT,
  REPRICED,
  replacing,
  running,
  sized,
  template,
} from "./support.ts";

/** The edit also needs a new fleet, which has failed. */
const failed = (given: Given) =>
  running({
    failure: blocked(),
    settled: { generation: 2, token: "old" },
    ...given,
    edit: { ...REPRICED, ...given.edit },
  });
const ignoring = (name: string, spec: Fields = {}) => failed({ spec, edit: { ignore_changes: [name] } });
const LEFT = { next: "rest", drift: undefined };

describe("while the newest launch settings have failed", () => {
  test.each<Row>([
    ["the old fleet is left serving", failed({}), {}, { fleets: ["old serving ready"], next: "rest", phase: "failed" }],
    [
      "the parts of the edit that could go in place are not applied",
      failed({ edit: { target_capacity: 9 } }),
      {},
      { next: "rest" },
    ],
    [
      "the old fleet is healed to its own spec",
      failed({ edit: { target_capacity: 9 } }),
      { old: sized(1) },
      { next: "Modify old target_capacity=4" },
    ],
    [
      "a lost fleet is made again from the spec that worked",
      failed({}),
      { old: CANCELLED },
      { candidate: { purpose: "heal", applied: applied() } },
    ],
    [
      "a failed taint does not replace the fleet",
      running({ edit: {}, taintedAt: 2, failure: blocked() }),
      {},
      { fleets: ["old serving ready"] },
    ],
  ])("%s", check);
});

describe("the newest policy holds all the same", () => {
  test.each<Row>([
    ["a newly ignored capacity is left to its owner", ignoring("target_capacity"), { old: sized(10) }, LEFT],
    [
      "a newly ignored On-Demand capacity is left",
      ignoring("on_demand_target_capacity"),
      { old: { settings: { on_demand_target_capacity: 2 } } },
      LEFT,
    ],
    [
      "a newly ignored excess policy is left",
      ignoring("excess_capacity_termination_policy"),
      { old: { settings: { excess_capacity_termination_policy: "NoTermination" } } },
      LEFT,
    ],
    [
      "newly ignored templates are left",
      ignoring("launch_template_config"),
      { old: { settings: template("2") } },
      LEFT,
    ],
    ["newly ignored tags are left", ignoring("tags", { tags: { team: "a" } }), { old: { tags: {} } }, LEFT],
    [
      "a switch to report stops the healing",
      failed({ edit: REPORT }),
      { old: sized(1) },
      { next: "rest", drift: "CapacityChanged" },
    ],
    [
      "a switch to report leaves a lost fleet lost",
      failed({ edit: REPORT }),
      { old: CANCELLED },
      { candidate: undefined },
    ],
    [
      "a switch to heal starts the healing",
      failed({ spec: REPORT, edit: { drift_policy: "heal" } }),
      { old: sized(1) },
      { next: "Modify old target_capacity=4" },
    ],
    [
      "a new fallback covers the old fleet",
      failed({ edit: FALLBACK, cover: { units: 2 } }),
      { old: { fulfilled: 2 } },
      { next: "Modify old target_capacity=6 on_demand_target_capacity=2" },
    ],
    [
      "a new fallback cannot cover an old fleet that has no templates",
      failed({
        spec: launching(),
        edit: { ...FALLBACK, ...template("1"), launch_specification: undefined },
        cover: { units: 2 },
      }),
      { old: { fulfilled: 2 } },
      { next: "rest" },
    ],
    [
      "a delete keeps the instances if the newest spec says so",
      failed({ edit: KEEP_INSTANCES, deleting: { since: NOW } }),
      {},
      { next: "Cancel old, keeping instances" },
    ],
  ])("%s", check);
});

const AT_30 = { old: sized(30), new: { fulfilled: 0 } };

describe("a value that was never in force is not put back while a successor launches", () => {
  test.each<Row>([
    [
      "not when one edit stops ignoring the capacity and changes it",
      replacing({ spec: AUTOSCALED, edit: { ignore_changes: [], target_capacity: 30 } }),
      AT_30,
      { next: "wait", drift: undefined },
    ],
    [
      "not when one edit switches to heal and changes it",
      replacing({ spec: REPORT, edit: { drift_policy: "heal", target_capacity: 30 } }),
      AT_30,
      { next: "wait", drift: undefined },
    ],
    [
      "but it is when the newest spec has the same value",
      replacing({ spec: AUTOSCALED, edit: { ignore_changes: [] } }),
      AT_30,
      { next: "Modify old target_capacity=4" },
    ],
  ])("%s", check);
});
