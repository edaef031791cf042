// The rollout's function, on plain numbers. A fleet is written as its instances' standings, one letter each:
// r ready, u unready, w warming, l leaving, b on its way back, e ending, o outdated, s outdated and sick.
// A capital is On-Demand, and a digit a weight.
import { describe, expect, test } from "vitest";
import { allot } from "../../src/core/rollout/allot.ts";
import { type Group, limitsFor, type Member, type Situation, unitsOf } from "../../src/core/rollout/situation.ts";
import { frozen } from "./support.ts";

const STANDINGS: Record<string, Partial<Member>> = {
  r: { standing: "ready" },
  u: { standing: "unready" },
  w: { standing: "unready", warming: true },
  l: { standing: "leaving", wasReady: true },
  b: { standing: "returning" },
  e: { standing: "ending" },
  o: { standing: "ready", outdated: true },
  s: { standing: "unready", outdated: true },
};

type Given = Partial<Group> & { is: string; held?: number };

function group(token: string, side: Group["side"], { is, held, ...rest }: Given, own: Situation["wanted"]): Group {
  const members = (is.match(/[a-z]\d?/gi) ?? []).map(([letter = "", weight = "1"], index) => ({
    ...{ id: `${token}-${index + 1}`, token, units: Number(weight), onDemand: letter !== letter.toLowerCase() },
    ...STANDINGS[letter.toLowerCase()],
  })) as Member[];
  const hold = held === undefined ? undefined : { total: held, onDemand: 0, cover: 0, keepsExcess: side !== "head" };
  const plain = { cover: 0, hasStarted: true, divisible: true, endsExcess: true, drains: true };
  return { token, side, members, hold, own, target: held ?? unitsOf(members), ...plain, ...rest };
}

interface Scene extends Partial<Omit<Situation, "head" | "old" | "wanted">> {
  total?: number;
  onDemand?: number;
  head?: Given;
  serving?: Given;
  discarded?: Given;
}

/** Four units are wanted, with a surge of one. */
function outcome({ total = 4, onDemand = 0, head, serving, discarded, ...rest }: Scene) {
  const wanted = { total, onDemand };
  const old = [
    discarded && group("bad", "discarded", discarded, wanted),
    serving && group("old", "serving", serving, wanted),
  ];
  const situation = {
    ...{ wanted, surge: 1, unavailable: 0, isBatchReady: false },
    head: head && group("head", "head", head, wanted),
    old: old.filter((one) => one !== undefined),
    ...rest,
  };
  const { leave, recall, holds } = allot(frozen(situation));
  const ids = (members: Member[]) => members.map(({ id }) => id).join(" ");
  return {
    leave: ids(leave),
    recall: ids(recall),
    targets: Object.fromEntries([...holds].map(([token, hold]) => [token, hold?.total ?? "own"])),
    holds: Object.fromEntries(holds),
  };
}

type Row = [string, Scene, Partial<Record<keyof ReturnType<typeof outcome>, unknown>>];
const check = (...[, scene, expected]: Row) => expect(outcome(scene)).toMatchObject(expected);
const READY = { isBatchReady: true };

describe("a replacement in batches", () => {
  test.each<Row>([
    [
      "nothing moves while the first batch boots",
      { head: { is: "u", held: 1 }, serving: { is: "rrrr" } },
      { leave: "", targets: { head: 1, old: "own" } },
    ],
    [
      "a ready batch frees as many old units, and their fleet keeps its excess",
      { ...READY, head: { is: "r", held: 1 }, serving: { is: "rrrr" } },
      { leave: "old-1", targets: { head: 1, old: 3 }, holds: { old: { keepsExcess: true } } },
    ],
    [
      "a draining instance still takes its room",
      { ...READY, head: { is: "r", held: 1 }, serving: { is: "lrrr", held: 3 } },
      { leave: "", targets: { head: 1 } },
    ],
    [
      "so does one that is shutting down",
      { ...READY, head: { is: "r", held: 1 }, serving: { is: "errr", held: 3 } },
      { targets: { head: 1 } },
    ],
    [
      "once it is gone, the next batch is asked for",
      { ...READY, head: { is: "r", held: 1 }, serving: { is: "rrr", held: 3 } },
      { leave: "", targets: { head: 2, old: 3 } },
    ],
    [
      "the last batch gives the head its own capacity",
      { ...READY, head: { is: "rrr", held: 3 }, serving: { is: "r", held: 1 } },
      { targets: { head: "own" } },
    ],
    [
      "an unready instance goes before a ready one",
      { ...READY, head: { is: "r", held: 1 }, serving: { is: "rrur" } },
      { leave: "old-3" },
    ],
    [
      "On-Demand instances go last",
      { ...READY, onDemand: 1, head: { is: "R", held: 1 }, serving: { is: "Rrrr" } },
      { leave: "old-2", holds: { old: { total: 3, onDemand: 1 } } },
    ],
    [
      "the head gets its share of the On-Demand units, rounded up",
      { onDemand: 1, head: { is: "", held: 1 }, serving: { is: "Rrrr" } },
      { holds: { head: { total: 1, onDemand: 1 } } },
    ],
    [
      "max_unavailable lets the old fleet make the first move",
      { surge: 0, unavailable: 2, head: { is: "", held: 0 }, serving: { is: "rrrr" } },
      { leave: "old-1 old-2" },
    ],
    [
      "but not before EC2 has started the new one",
      { surge: 0, unavailable: 2, head: { is: "", held: 0, hasStarted: false }, serving: { is: "rrrr" } },
      { leave: "" },
    ],
    [
      "a fleet that cannot be resized goes whole or not at all",
      { ...READY, surge: 4, head: { is: "rrr" }, serving: { is: "rrrr", divisible: false } },
      { leave: "" },
    ],
  ])("%s", check);
});

describe("weights", () => {
  test.each<Row>([
    [
      "a heavy instance waits until all its units are made up",
      { ...READY, total: 8, surge: 2, head: { is: "r2", held: 2 }, serving: { is: "r4r4" } },
      { leave: "" },
    ],
    [
      "so the surge is raised to the heaviest weight",
      { ...READY, total: 8, surge: 2, head: { is: "r2", held: 2 }, serving: { is: "r4r4" } },
      { targets: { head: 4 } },
    ],
    [
      "a lighter one that fits goes in its place",
      { ...READY, total: 8, surge: 2, head: { is: "r2", held: 2 }, serving: { is: "r4r2r2" } },
      { leave: "old-2" },
    ],
  ])("%s", check);
});

describe("a wanted capacity that moves", () => {
  test.each<Row>([
    [
      "a rise goes to the fleet that is known to work",
      { total: 8, head: { is: "rr", held: 2 }, serving: { is: "rr", held: 2 } },
      { leave: "", targets: { old: 6, head: 3 } },
    ],
    [
      "a rise calls leaving instances back",
      { total: 5, head: { is: "rr", held: 2 }, serving: { is: "lrr", held: 2 } },
      { recall: "old-1" },
    ],
    [
      "a fall is taken from the old fleet",
      { ...READY, total: 2, head: { is: "rr", held: 2 }, serving: { is: "rr", held: 2 } },
      { leave: "old-1 old-2" },
    ],
  ])("%s", check);
});

describe("going back", () => {
  test.each<Row>([
    [
      "failed instances that are not ready go at once",
      { head: { is: "rrrr" }, discarded: { is: "u", held: 1 } },
      { leave: "bad-1" },
    ],
    [
      "ready ones stay until the old side has made them up",
      { head: { is: "rr", held: 2 }, discarded: { is: "rr", held: 2 } },
      { leave: "", targets: { head: 3 } },
    ],
    [
      "and go one for one as it does",
      { head: { is: "rrr", held: 3 }, discarded: { is: "rr", held: 2 } },
      { leave: "bad-1", targets: { bad: 1 } },
    ],
    [
      "all of them stay beside an old fleet that is empty",
      { total: 10, surge: 10, head: { is: "", target: 10 }, discarded: { is: "rrrrrrrrr", target: 10 } },
      { leave: "" },
    ],
    [
      "so do those that are only warming up",
      { head: { is: "", target: 4 }, discarded: { is: "ww", held: 2 } },
      { leave: "" },
    ],
    [
      "the old side's own leaving instances are called back first",
      { head: { is: "lrrr", held: 3 }, discarded: { is: "r", held: 1 } },
      { recall: "head-1", leave: "" },
    ],
    [
      "an instance that is already on its way back is not called for twice",
      { head: { is: "urr", held: 3 }, serving: { is: "blr", held: 2 } },
      { recall: "" },
    ],
  ])("%s", check);
});

describe("a refresh within one fleet", () => {
  test.each<Row>([
    [
      "the surge is asked for on top",
      { head: { is: "oooo", target: 4 } },
      { leave: "", holds: { head: { total: 5, keepsExcess: true } } },
    ],
    ["a ready new instance frees an old one", { ...READY, head: { is: "oooor", held: 5 } }, { leave: "head-1" }],
    [
      "with the last old one the target comes down",
      { ...READY, head: { is: "orrrr", held: 5 } },
      { targets: { head: 4 } },
    ],
  ])("%s", check);
});

test.each([
  [200, { percent: 10 }, { units: 0 }, 20, 0],
  [5, { percent: 10 }, { percent: 10 }, 1, 0],
  [5, { units: 0 }, { percent: 10 }, 1, 0],
  [5, { units: 0 }, { percent: 50 }, 0, 2],
  [5, { units: 0 }, { units: 9 }, 0, 5],
])(
  "%i units with a surge of %j and %j unavailable may go %i above and %i below",
  (total, up, down, surge, unavailable) => {
    expect(limitsFor(total, up, down)).toEqual({ surge, unavailable });
  },
);

describe("no instance goes for one that is worse off", () => {
  test.each<Row>([
    ["a warming one stays while the others boot", { serving: { is: "uuuu" }, discarded: { is: "w" } }, { leave: "" }],
    ["and goes once they are healthy", { head: { is: "rrrr" }, discarded: { is: "w" } }, { leave: "bad-1" }],
    [
      "a scale-in takes one that boots, not one that was called back",
      { total: 1, head: { is: "bu", hold: { total: 1, onDemand: 0, cover: 0, keepsExcess: true } } },
      { leave: "head-2" },
    ],
    [
      "a fleet that can only go whole comes back whole",
      { head: { is: "rrr" }, discarded: { is: "llll", divisible: false } },
      { recall: "bad-1 bad-2 bad-3 bad-4" },
    ],
    [
      "sick instances of an earlier template do not wait for a fleet that waits for them",
      { ...READY, surge: 0, unavailable: 2, head: { is: "ssso" }, discarded: { is: "rrrr", divisible: false } },
      { leave: "head-1 head-2 head-3" },
    ],
    [
      "an old fleet gives up the room of a raised target that it cannot fill",
      {
        ...{ ...READY, total: 2, head: { is: "r", held: 1 } },
        serving: { is: "r", target: 5, own: { total: 1, onDemand: 0 } },
      },
      { leave: "", targets: { old: 1 } },
    ],
    [
      "a sick fleet that can only go whole leaves its room to its successor",
      { total: 1, head: { is: "", held: 0 }, discarded: { is: "r" }, serving: { is: "l", divisible: false } },
      { targets: { head: "own" } },
    ],
    [
      "a head that someone has raised above its share keeps those instances",
      { head: { is: "rrr", held: 1 }, serving: { is: "rrrr" } },
      { holds: { head: { total: 1, keepsExcess: true } } },
    ],
  ])("%s", check);
});

test.each<Row>([
  [
    "EC2 picks among Spot instances",
    { head: { is: "rrrrr", drains: false, hold: { total: 4, onDemand: 0, cover: 0, keepsExcess: true } } },
    { leave: "" },
  ],
  [
    "we end the spare On-Demand instances that EC2 has left",
    {
      endsOnDemand: true,
      head: { is: "rrrrR", drains: false, hold: { total: 4, onDemand: 0, cover: 0, keepsExcess: true } },
    },
    { leave: "head-5" },
  ],
])("with nothing to drain, %s", check);

test("a fleet that was given up yields the room that it asks for and does not fill", () => {
  const scene = { surge: 0, unavailable: 2, isBatchReady: true, head: { is: "", held: 0 } };
  expect(outcome({ ...scene, discarded: { is: "r", target: 4 } })).toMatchObject({ leave: "", targets: { bad: 1 } });
});

test("a fleet that is wanted again keeps the cover that its share has no room for yet", () => {
  const scene = { surge: 2, head: { is: "RR", held: 0, cover: 2 }, discarded: { is: "rr", target: 5 } };
  expect(outcome(scene).holds.head).toMatchObject({ total: 1, cover: 1, keepsExcess: true });
});
