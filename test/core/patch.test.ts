import { describe, test } from "vitest";
import { NO_WRITES, type Write, type Writes } from "../../src/model/writes.ts";
import { after, check, type Row } from "./outcome.ts";
import {
  AUTOSCALED,
  ago,
  applied,
  blocked,
  HOUR,
  KEEPING_EXCESS,
  MINUTE,
  NOW,
  patchTo,
  REPORT,
  running,
  SECOND,
  type Shown,
  sized,
  template,
  wrote,
} from "./support.ts";

const TEAM = { tags: { team: "a" } };
const NO_TERMINATION = { excess_capacity_termination_policy: "NoTermination" };
const LEFT = { next: "rest", drift: undefined };

describe.each<[what: string, shown: Shown, drift: string, repair: string, field: string]>([
  ["the capacity", sized(1), "CapacityChanged", "target_capacity=4", "target_capacity"],
  [
    "the On-Demand capacity",
    { settings: { on_demand_target_capacity: 2 } },
    "CapacityChanged",
    `on_demand_target_capacity=0 ${KEEPING_EXCESS}`,
    "on_demand_target_capacity",
  ],
  [
    "the excess policy",
    { settings: NO_TERMINATION },
    "PolicyChanged",
    "excess_capacity_termination_policy=Default",
    "excess_capacity_termination_policy",
  ],
  [
    "the templates",
    { settings: template("2") },
    "TemplatesChanged",
    "launch_template_config",
    "launch_template_config",
  ],
  ["a tag", { tags: { team: "b" } }, "TagsChanged", "+team=a", "tags"],
])("someone else changes %s", (_, old, drift, repair, field) => {
  test.each<Row>([
    ["under heal it is put back", running({ spec: TEAM }), { old }, { drift, next: `Modify old ${repair}` }],
    ["under report it is shown and left", running({ spec: { ...TEAM, ...REPORT } }), { old }, { drift, next: "rest" }],
    ["while paused it is shown and left", running({ spec: TEAM, paused: true }), { old }, { drift, next: "rest" }],
    ["in an ignored field it is no drift", running({ spec: { ...TEAM, ignore_changes: [field] } }), { old }, LEFT],
  ])("%s", check);
});

describe("what a patch holds", () => {
  test.each<Row>([
    [
      "under heal, an edit and a repair go together",
      running({ edit: TEAM }),
      { old: sized(1) },
      { next: "Modify old target_capacity=4 +team=a" },
    ],
    [
      "under report, only the edit goes",
      running({ spec: REPORT, edit: TEAM }),
      { old: sized(1) },
      { next: "Modify old +team=a" },
    ],
    [
      "under report, an edit overwrites drift in its own field",
      running({ spec: REPORT, edit: { target_capacity: 6 } }),
      { old: sized(1) },
      { next: "Modify old target_capacity=6" },
    ],
    [
      "an edit is sent even if a read shows its value already",
      running({ edit: { target_capacity: 6 } }),
      { old: sized(6) },
      { next: "Modify old target_capacity=6" },
    ],
    [
      "an edit to an ignored field is not sent",
      running({ spec: AUTOSCALED, edit: { target_capacity: 6, ...TEAM } }),
      { old: sized(10) },
      { next: "Modify old +team=a" },
    ],
    [
      "the excess policy goes along as EC2 has it",
      running({ spec: REPORT, edit: { target_capacity: 2 } }),
      { old: { settings: NO_TERMINATION } },
      { patch: { settings: ["target_capacity"], restated: NO_TERMINATION } },
    ],
    [
      "a tag that leaves the spec is removed",
      running({ spec: TEAM, edit: { tags: {} } }),
      {},
      { next: "Modify old -team" },
    ],
    [
      "a foreign tag is neither drift nor removed",
      running({ spec: TEAM }),
      { old: { tags: { team: "a", other: "x" } } },
      LEFT,
    ],
    [
      "our ownership tags are put back even when tags are ignored",
      running({ spec: { ignore_changes: ["tags"] } }),
      { old: { bare: true } },
      { patch: { tags: { "spotkeeper:token": "old" } } },
    ],
    [
      "a one-time fleet is not resized back, since EC2 cannot modify it",
      running({ spec: { fleet_type: "request" } }),
      { old: sized(1) },
      { next: "rest" },
    ],
    [
      "a template's name that EC2 fills in is nobody's change",
      running(),
      {
        old: {
          settings: {
            launch_template_config: [
              { launch_template_specification: { id: "lt-0123456789abcdef0", name: "web", version: "1" } },
            ],
          },
        },
      },
      LEFT,
    ],
  ])("%s", check);
});

const THREE = { ...REPORT, target_capacity: 3 };
const sent = (state: Write["state"], rest: Partial<Writes> = {}) =>
  running({
    spec: REPORT,
    edit: THREE,
    fleet: { state: "updating", since: NOW, writes: wrote(patchTo(THREE), state, NOW, rest) },
  });
const AGAIN = { next: "Modify old target_capacity=3", drift: undefined };

describe("a write that no read has shown", () => {
  test.each<Row>([
    [
      "a read that contradicts it within ten seconds is not believed",
      sent("accepted"),
      { later: 9 * SECOND },
      { next: "wait", drift: undefined },
    ],
    ["after that it is sent again, also under report", sent("accepted"), { later: 10 * SECOND }, AGAIN],
    ["one with no answer is sent again too", sent("sent"), { later: 10 * SECOND }, AGAIN],
    ["time passing does not confirm it", sent("accepted"), { later: HOUR }, AGAIN],
    [
      "the third try gets thirty seconds to show",
      sent("accepted", { tries: 3 }),
      { later: 29 * SECOND },
      { next: "wait" },
    ],
    [
      "a read that shows it confirms it, even with no answer",
      sent("sent"),
      { old: sized(3) },
      { serving: { applied: applied(THREE), writes: { latest: { state: "seen" }, tries: 0 } } },
    ],
    [
      "a read of a fleet that is still modifying does not",
      sent("accepted"),
      { old: { ...sized(3), state: "modifying" } },
      { serving: { applied: applied(REPORT) } },
    ],
    [
      "the part of a refused edit that went through is undone, also under report",
      { ...sent("partial"), failure: blocked() },
      { old: sized(3) },
      { next: "Modify old target_capacity=4", drift: undefined },
    ],
    [
      "an older value just after it was seen is a stale read",
      after(sent("accepted"), { old: sized(3), instances: true }),
      { later: 5 * SECOND, old: sized(4) },
      { next: "wait", drift: undefined },
    ],
    [
      "a tag of ours that lands late is removed, also under report",
      running({
        spec: REPORT,
        fleet: { writes: { ...NO_WRITES, inDoubt: [{ ...patchTo(TEAM).target, until: NOW }] } },
      }),
      { old: TEAM },
      { next: "Modify old -team" },
    ],
    [
      "when its settings show and its tags do not, only the tags are sent again",
      running({
        edit: { ...THREE, ...TEAM },
        fleet: {
          writes: wrote(patchTo({ ...THREE, ...TEAM }, ["target_capacity"], TEAM.tags), "accepted", ago(MINUTE)),
        },
      }),
      { old: sized(3) },
      { next: "Modify old +team=a" },
    ],
    [
      "a tag of ours that was taken back before it showed is removed",
      running({
        spec: REPORT,
        fleet: { writes: wrote(patchTo({ ...REPORT, ...TEAM }, [], TEAM.tags), "accepted", ago(MINUTE)) },
      }),
      {},
      { next: "Modify old -team" },
    ],
  ])("%s", check);
});
