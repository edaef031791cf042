import { Cron } from "croner";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { type Schedule, scheduleAt } from "../../src/spec/index.ts";
import { lastFiring, nextFiring } from "../../src/spec/scaling/firings.ts";

const MINUTE = 60_000;
const ms = (time: string) => Date.parse(`${time}Z`);
const iso = (at?: number) => (at === undefined ? undefined : new Date(at).toISOString().slice(0, 16));
const entries = (timezone: string, totals: Record<string, number>): Schedule[] =>
  Object.entries(totals).map(([cron, total]) => ({ cron, timezone, total }));

function seen(schedules: Schedule[], time: string) {
  const state = scheduleAt(schedules, ms(time));
  return [state?.current.total, iso(state?.next?.at), state?.next?.entry.total];
}

/** Each change that a clock ticking by the minute sees. Each must also have been announced. */
function changes(schedules: Schedule[], from: string, until: string): string[] {
  const found: string[] = [];
  let before = scheduleAt(schedules, ms(from));
  for (let now = ms(from); now < ms(until); now += MINUTE) {
    const state = scheduleAt(schedules, now);
    const hasChanged = state?.current.total !== before?.current.total;
    expect(before?.next?.at === now).toBe(hasChanged);
    if (hasChanged) found.push(`${iso(now)?.slice(11)} ${state?.current.total}`);
    before = state;
  }
  return found;
}

test("no schedules, no entry", () => expect(scheduleAt([], 0)).toBeUndefined());

const office = entries("UTC", { "0 8 * * MON-FRI": 10, "0 20 * * MON-FRI": 0 });

test.each([
  ["a moment before", office, "2027-01-04T07:59:59.999", [0, "2027-01-04T08:00", 10]],
  ["on the dot", office, "2027-01-04T08:00", [10, "2027-01-04T20:00", 0]],
  ["a clock that has gone back", office, "2027-01-04T07:59", [0, "2027-01-04T08:00", 10]],
  ["a weekend", office, "2027-01-09T12:00", [0, "2027-01-11T08:00", 10]],
  ["a lone entry", entries("UTC", { "0 0 1 1 *": 3 }), "2027-12-31T12:00", [3, undefined, undefined]],
  [
    "a firing that changes nothing",
    entries("UTC", { "0 6 * * *": 2, "0 7 * * *": 2, "0 9 * * *": 5 }),
    "2027-01-04T06:30",
    [2, "2027-01-04T09:00", 5],
  ],
  ["a tie", entries("UTC", { "0 8 * * *": 2, "0 8 * * MON": 9 }), "2027-01-04T08:00", [9, "2027-01-05T08:00", 2]],
  [
    "ties lost for months",
    entries("UTC", { "0 8 * * *": 2, "0 8 * 1-11 *": 9 }),
    "2027-01-04T08:00",
    [9, "2027-12-01T08:00", 2],
  ],
  [
    "ties lost for ever",
    entries("UTC", { "*/5 * * * *": 2, "* * * * *": 9 }),
    "2027-01-04T08:00",
    [9, undefined, undefined],
  ],
  [
    "a tie across zones",
    [...entries("Europe/Berlin", { "0 9 * * *": 2, "0 20 * * *": 0 }), ...entries("UTC", { "0 8 * * *": 4 })],
    "2027-01-04T07:00",
    [0, "2027-01-04T08:00", 4],
  ],
  ["a leap day years ago", entries("UTC", { "0 0 29 2 *": 7 }), "2103-06-01T00:00", [7, undefined, undefined]],
  [
    "a leap day years ahead",
    entries("UTC", { "0 0 29 2 *": 7, "0 0 1 3 *": 1 }),
    "2096-03-01T00:00",
    [1, "2104-02-29T00:00", 7],
  ],
  [
    "February's last day",
    entries("UTC", { "0 0 L * *": 7, "0 0 1 * *": 1 }),
    "2028-02-28T12:00",
    [1, "2028-02-29T00:00", 7],
  ],
  [
    "a half-hour zone",
    entries("Asia/Kolkata", { "0 0 * * MON": 7, "0 0 * * SAT": 1 }),
    "2027-01-03T18:29",
    [1, "2027-01-03T18:30", 7],
  ],
  [
    "a half-hour zone in the west",
    entries("America/St_Johns", { "0 8 * * *": 7, "0 20 * * *": 1 }),
    "2027-01-04T11:30",
    [7, "2027-01-04T23:30", 1],
  ],
  [
    "a quarter-hour zone",
    entries("Asia/Kathmandu", { "0 8 * * *": 7, "0 20 * * *": 1 }),
    "2027-01-04T02:14",
    [1, "2027-01-04T02:15", 7],
  ],
])("%s", (_what, schedules, time, expected) => {
  expect(seen(schedules, time)).toEqual(expected);
});

test("of two sets of bounds in one minute, the higher minimum wins, and then the higher maximum", () => {
  const at = (cron: string, min: number, max: number) => ({ cron, timezone: "UTC", min, max });
  const schedules = [at("0 8 * * *", 1, 20), at("0 8 * * MON", 4, 6), at("0 8 4 * *", 4, 8)];
  expect(scheduleAt(schedules, ms("2027-01-04T09:00"))?.current).toEqual(schedules[2]);
});

test.each([
  // Berlin goes from 02:00 to 03:00 at 01:00 UTC in March, and from 03:00 to 02:00 at 01:00 UTC in October.
  [
    "a skipped time fires as the clocks jump",
    "Europe/Berlin",
    "2027-03-28",
    { "30 2 * * *": 5, "0 6 * * *": 1 },
    ["01:00 5", "04:00 1"],
  ],
  [
    "a skipped time does not overtake a later one",
    "Europe/Berlin",
    "2027-03-28",
    { "0 1 * * *": 3, "30 2 * * *": 5, "0 3 * * *": 1 },
    ["00:00 3", "01:00 1"],
  ],
  [
    "of two skipped times the later holds",
    "Europe/Berlin",
    "2027-03-28",
    { "15 2 * * *": 5, "45 2 * * *": 2, "0 6 * * *": 1 },
    ["01:00 2", "04:00 1"],
  ],
  [
    "a repeated time fires once",
    "Europe/Berlin",
    "2027-10-31",
    { "15 2 * * *": 5, "45 2 * * *": 1 },
    ["00:15 5", "00:45 1"],
  ],
  [
    "so does one of a range",
    "Europe/Berlin",
    "2027-10-31",
    { "15 2-3 * * *": 5, "45 2-3 * * *": 1 },
    ["00:15 5", "00:45 1", "02:15 5", "02:45 1"],
  ],
  ["New York in spring", "America/New_York", "2027-03-14", { "30 2 * * *": 5, "0 6 * * *": 1 }, ["07:00 5", "10:00 1"]],
  ["New York in autumn", "America/New_York", "2027-11-07", { "0 1 * * *": 5, "30 1 * * *": 1 }, ["05:00 5", "05:30 1"]],
  [
    "a skipped midnight",
    "America/Santiago",
    "2027-09-05",
    { "0 0 * * SUN": 5, "0 6 * * *": 1 },
    ["04:00 5", "09:00 1"],
  ],
  [
    "half an hour skipped",
    "Australia/Lord_Howe",
    "2027-10-02",
    { "15 2 * * *": 5, "0 6 * * *": 1 },
    ["15:30 5", "19:00 1"],
  ],
  [
    "half an hour repeated",
    "Australia/Lord_Howe",
    "2027-04-03",
    { "35 1 * * *": 5, "50 1 * * *": 1 },
    ["14:35 5", "14:50 1"],
  ],
])("%s", (_what, zone, day, totals, expected) => {
  const from = `${iso(ms(`${day}T00:00`) - MINUTE)}`;
  expect(changes(entries(zone, totals), from, `${day}T20:00`)).toEqual(expected);
});

test("the answer is kept while it holds, also for an equal list", () => {
  const first = scheduleAt(office, ms("2027-02-01T09:00"));
  expect(scheduleAt(structuredClone(office), ms("2027-02-01T19:59"))).toBe(first);
});

test("a later entry with the same values becomes the current one", () => {
  const schedules = entries("UTC", { "0 6 * * *": 3, "0 7 * * *": 3 });
  const crons = ["06:30", "07:00"].map((time) => scheduleAt(schedules, ms(`2027-01-04T${time}`))?.current.cron);
  expect(crons).toEqual(["0 6 * * *", "0 7 * * *"]);
});

describe("for any expression", () => {
  const SEEDED = { seed: 20270328, numRuns: 1_500 };
  const field = (min: number, max: number, ...special: string[]) => {
    const value = fc.integer({ min, max });
    const pair = fc.tuple(value, value).map((both) => both.sort((left, right) => left - right));
    return fc.oneof(
      fc.constantFrom("*", "*", "*/2", ...special),
      value.map(String),
      pair.map((both) => both.join("-")),
      pair.map((both) => both.join(",")),
    );
  };
  const cron = fc
    .tuple(
      field(0, 59, "*/15"),
      field(0, 23, "2"),
      field(1, 31, "*", "L", "29", "31", "LW", "15W"),
      field(1, 12, "*", "2"),
      field(0, 7, "*", "*", "FRI#L", "MON#5"),
    )
    .map((fields) => fields.join(" "));
  const timezone = fc.constantFrom("UTC", "Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "Asia/Kolkata");
  const near = ["2027-03-28T01:00", "2027-10-31T01:00", "2027-03-14T07:00", "2027-11-07T06:00", "2028-03-01T00:00"];
  const now = fc.oneof(
    fc.integer({ min: 0, max: 5_000_000 }).map((minutes) => ms("2026-01-01T00:00") + minutes * 61_001),
    fc.tuple(fc.constantFrom(...near), fc.integer({ min: -200, max: 200 })).map(([time, by]) => ms(time) + by * MINUTE),
  );

  test("searching backwards agrees with searching forwards", () => {
    fc.assert(
      fc.property(fc.record({ cron, timezone }), now, (timing, time) => {
        const [last, next] = [lastFiring(timing, time), nextFiring(timing, time)];
        expect(last === undefined).toBe(next === undefined);
        if (!last || !next) return;
        expect([last.at <= time, time < next.at]).toEqual([true, true]);
        expect(nextFiring(timing, last.at - 1)?.at).toBe(last.at);
        expect(nextFiring(timing, last.at)?.at).toBe(next.at);
        expect(lastFiring(timing, next.at - 1)?.at).toBe(last.at);
      }),
      SEEDED,
    );
  });

  test("away from a change of the clocks, croner's own time zones agree", () => {
    fc.assert(
      fc.property(fc.record({ cron, timezone }), now, (timing, time) => {
        const theirs = new Cron(timing.cron, { timezone: timing.timezone }).nextRun(new Date(time))?.getTime();
        const ours = nextFiring(timing, time)?.at;
        const offset = (at: number) =>
          new Date(at)
            .toLocaleTimeString("en", { timeZone: timing.timezone, timeZoneName: "longOffset" })
            .split("GMT")[1];
        const isCalm = (at = time) => offset(at - 120 * MINUTE) === offset(at + 120 * MINUTE);
        fc.pre(ours === theirs || [time, ours, theirs].every((at) => isCalm(at)));
        expect(ours).toBe(theirs);
      }),
      { ...SEEDED, numRuns: 500 },
    );
  });
});
