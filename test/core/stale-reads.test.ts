// Under `report`, capacity is edited from 10 to 3 and back to 10, two seconds apart, while EC2's reads lag.
import { describe, test } from "vitest";
import { submitted } from "../../src/core/commands.ts";
import { answered } from "../../src/core/fleet/writes.ts";
import { type Resource, withFleet } from "../../src/model/resource.ts";
import { after, check, pass, type Row } from "./outcome.ts";
import { hash, NOW, REPORT, type Read, running, SECOND, sized } from "./support.ts";

const TEN = { ...REPORT, target_capacity: 10 };
const showing = (capacity: number, seconds: number): Read => ({ old: sized(capacity), later: seconds * SECOND });

/** One pass that asks for a Modify, and EC2 accepting it. */
function modified(given: Resource, read: Read): Resource {
  const { record, serving: fleet, patch } = pass(given, read);
  if (!fleet || !patch) throw new Error("No Modify was asked for.");
  const writes = answered(fleet.writes, patch, [patch], { is: "done", value: {} }, NOW + (read.later ?? 0));
  return withFleet(record, { ...fleet, writes });
}

const sentThree = modified(running({ spec: TEN, edit: { target_capacity: 3 }, submittedAt: NOW }), showing(10, 0));
const backToTen = {
  ...submitted(sentThree, hash(TEN), { by: "ann", cause: "submit", at: NOW + 2 * SECOND }),
  validatedGeneration: 3,
};
const WRITE_TEN = { next: "Modify old target_capacity=10", drift: undefined };
const seenTen = () => after(modified(backToTen, showing(10, 10)), { ...showing(10, 11), instances: true });

describe("before 10 is sent", () => {
  test.each<Row>([
    [
      "a read that still shows 10 does not settle the edit",
      backToTen,
      { ...showing(10, 2), instances: true },
      { next: "wait", settled: false },
    ],
    ["10 is sent though every read has shown 10", backToTen, showing(10, 10), WRITE_TEN],
    ["10 is sent though an hour has passed", backToTen, showing(10, 3600), WRITE_TEN],
    ["a read that shows 3 is our own write, and 10 is sent", backToTen, showing(3, 11), WRITE_TEN],
  ])("%s", check);
});

describe("after 10 was sent and seen", () => {
  test.each<[string, Read[], Row[3]]>([
    ["the resource has settled", [showing(10, 12)], { phase: "active", settled: true, next: "rest" }],
    ["a 3 that shows at once is a stale read", [showing(3, 12)], { next: "wait", drift: undefined }],
    ["a 3 that shows later is still ours, and 10 is sent again", [showing(3, 60)], WRITE_TEN],
    ["a 3 that nobody looked at for an hour is still ours", [showing(3, 3600)], WRITE_TEN],
    ["a 7 is someone else's, and is left", [showing(7, 60)], { next: "rest", drift: "CapacityChanged" }],
    [
      "a 3 is someone else's once 10 has outlasted the longest lag",
      [showing(10, 301), showing(3, 360)],
      { next: "rest", drift: "CapacityChanged" },
    ],
  ])("%s", (title, reads, expected) =>
    check(title, after(seenTen(), ...reads.slice(0, -1)), reads.at(-1) ?? {}, expected),
  );
});
