import { expect, test } from "vitest";
import { countCall } from "../../src/core/drift/contest.ts";
import { concededIn, type Repairs } from "../../src/model/repairs.ts";
import { after, pass } from "./outcome.ts";
import { applied, MINUTE, NOW, patchTo, running, SECOND, sized, wrote } from "./support.ts";

const OPEN: Repairs = { isOpen: true, times: [] };

test.each<[title: string, repairs: Repairs, calls: number, gapMs: number, isConceded: boolean]>([
  ["nine calls that no read has shown", OPEN, 9, MINUTE, false],
  ["ten", OPEN, 10, MINUTE, true],
  ["ten that are far apart", OPEN, 10, 6 * MINUTE, false],
  ["ten with no drift to undo", { times: [] }, 10, MINUTE, false],
  ["the one call after a truce", { ...OPEN, contest: { rounds: 1 } }, 1, MINUTE, true],
])("a field is conceded, or not, after %s", (_, repairs, calls, gapMs, isConceded) => {
  let resource = running({ repairs: { target_capacity: repairs, tags: OPEN } });
  for (let call = 0; call < calls; call++) resource = countCall(resource, patchTo({}), NOW + call * gapMs);
  expect(concededIn(resource.repairs)).toEqual(isConceded ? ["target_capacity"] : []);
});

test("a repair that a read happens to show does not start the count of calls again", () => {
  const calls = { count: 9, at: NOW - SECOND };
  const seen = after(running({ repairs: { target_capacity: { ...OPEN, calls } } }), {});
  const undone = after(seen, { old: { settings: { target_capacity: 9 } } });
  expect(concededIn(countCall(undone, patchTo({}), NOW).repairs)).toEqual(["target_capacity"]);
});

/** A fleet that is to have 4 units, and that a truce has found held. */
function inTruce(total: number, onDemand: number, fleet: object = {}) {
  const hold = { total, onDemand, cover: 0, keepsExcess: true };
  return running({
    fleet: { hold, applied: { ...applied(), hold }, ...fleet },
    rollout: { since: NOW - MINUTE, external: { total: 4, onDemand: 0 } },
    drift: { reason: "CapacityChanged", message: "" },
    repairs: { target_capacity: { times: [NOW - MINUTE], isOpen: true, contest: { rounds: 1, until: NOW + MINUTE } } },
  });
}

test("a rival's total stays drift while a truce keeps the fleet held at it", () => {
  const { record, messages } = pass(inTruce(6, 0), { old: sized(6), health: false });
  expect([messages.Drifted, record.repairs?.target_capacity?.isOpen]).toEqual([
    "target_capacity is 6 and should be 4.",
    true,
  ]);
});

test("in a truce, a read that shows our own repair is no reason to send it again", () => {
  const writes = wrote(patchTo({ target_capacity: 4 }), "seen", NOW - MINUTE);
  expect(pass(inTruce(6, 0, { writes }), { old: sized(4) }).next).not.toContain("target_capacity");
});

test("in a truce, On-Demand units that we asked for on top are taken back", () => {
  const shown = { settings: { target_capacity: 6, on_demand_target_capacity: 1 } };
  expect(pass(inTruce(6, 1), { old: shown }).next).toMatch(/^Modify old on_demand_target_capacity=0/);
});
