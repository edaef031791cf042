import { describe, expect, test } from "vitest";
import { entryLines } from "../../src/cli/format/plan.ts";
import { fleet, idOf, newStack, OTHER_AMI, resizeOutside, type Stack } from "../support/fleets.ts";
import { MINUTE, SECOND } from "../support/stack.ts";

const THIRD_AMI = "ami-0aaaaaaaaaaaaaaa3";

async function priced() {
  const stack = await newStack({ scanIntervalSeconds: 60 });
  stack.control.setPrice("m5.large", 0.1);
  return stack;
}

async function costs(stack: Stack, spec: object) {
  const { cost } = await stack.plan("web", spec);
  return [cost.from.hourly_usd, cost.to.hourly_usd];
}

describe("a capacity that has drifted from 3 to 9 under `report`", () => {
  const spec = (fields: object = {}, launch: object = {}) =>
    fleet({ target_capacity: 3, drift_policy: "report", ...fields }, launch);

  test.each([
    ["a new image resets it", spec({}, { ami: OTHER_AMI }), 3],
    ["a new image and capacity", spec({ target_capacity: 4 }, { ami: OTHER_AMI }), 4],
    ["an edit of the capacity", spec({ target_capacity: 4 }), 4],
    ["a switch to `heal`", spec({ drift_policy: "heal" }), 3],
    ["an edit of the tags leaves it", spec({ tags: { a: "1" } }), 9],
    ["a new image keeps it once it is ignored", spec({ ignore_changes: ["target_capacity"] }, { ami: OTHER_AMI }), 9],
  ])("%s", async (_, edited, units) => {
    const stack = await priced();
    resizeOutside(stack, idOf(await stack.apply("web", spec())), 9);
    await stack.advance(2 * MINUTE);

    const { changes, notes } = await stack.plan("web", edited);
    const resizes = changes.filter(({ path }) => path === "target_capacity");
    expect(resizes).toMatchObject(units === 9 ? [] : [{ from: 9, to: units }]);
    if (units !== 9) expect(notes.join()).not.toContain("left as it is");
    expect(await costs(stack, edited)).toEqual([0.9, units / 10]);
    await stack.apply("web", edited);
    await stack.advance(4 * MINUTE);
    expect(stack.running()).toHaveLength(units);
  });
});

describe("instances that replacements leave running", () => {
  const spec = (ami?: string, fields: object = {}) =>
    fleet({ target_capacity: 10, terminate_instances_on_delete: false, ...fields }, ami ? { ami } : {});

  test.each([
    [false, 30],
    [true, 20],
  ])("are in each plan's cost, and with terminate_instances_on_delete %s a delete lists %i", async (ends, count) => {
    const stack = await priced();
    await stack.apply("web", spec());
    expect(await costs(stack, spec(OTHER_AMI))).toEqual([1, 2]);
    await stack.apply("web", spec(OTHER_AMI));
    expect(await costs(stack, spec(THIRD_AMI))).toEqual([2, 3]);
    await stack.apply("web", spec(THIRD_AMI));
    const last = spec(THIRD_AMI, { terminate_instances_on_delete: ends });
    expect(await costs(stack, last)).toEqual([3, 3]);
    const { left_on_delete: left } = (await stack.apply("web", last)).status;

    await stack.remove("web");
    await stack.advance(5 * SECOND);
    const running = stack.running();
    expect(running).toHaveLength(count);
    expect(left?.instance_ids.toSorted()).toEqual(running.map(({ id }) => id).sort());
    expect(left).toMatchObject({ count, fleet_ids: [...new Set(running.map(({ fleetId }) => fleetId))] });
    expect(stack.publishedEvents.at(-1)).toMatchObject({
      "detail-type": "Spotkeeper Deleted",
      detail: { name: "web", left_running: left },
    });
  });
});

test("during a rollout the cost is that of both fleets, and the plan's is that of its end", async () => {
  const stack = await priced();
  await stack.apply("web", fleet({ target_capacity: 4 }));
  stack.control.setTimings({ bootMs: 5 * MINUTE });
  const edited = fleet({ target_capacity: 3 }, { ami: OTHER_AMI });
  await stack.put("web", edited);
  await stack.advance(MINUTE);
  expect((await stack.get("web")).status.cost).toEqual({ hourly_usd: 0.7 });
  expect(await costs(stack, edited)).toEqual([0.7, 0.3]);
});

test("a scale-in that keeps its excess saves nothing", async () => {
  const stack = await priced();
  const spec = (target_capacity: number) =>
    fleet({ target_capacity, excess_capacity_termination_policy: "NoTermination" });
  await stack.apply("web", spec(5));
  expect(await costs(stack, spec(2))).toEqual([0.5, 0.5]);
});

const OFFICE = [
  { cron: "0 8 * * *", target_capacity: 5 },
  { cron: "0 20 * * *", target_capacity: 1 },
];

test.each([
  ["schedules", { schedules: OFFICE }, 1, [1, 5]],
  ["an autoscaler", { autoscaling: { min_capacity: 4, max_capacity: 9 } }, 4, [4, 9]],
  [
    "both",
    {
      autoscaling: { min_capacity: 2, max_capacity: 6 },
      schedules: [
        { cron: "0 8 * * *", max_capacity: 8 },
        { cron: "0 20 * * *", min_capacity: 0, max_capacity: 2 },
      ],
    },
    2,
    [0, 8],
  ],
])("with %s the cost is that of the capacity in force, beside its range", async (_, fields, units, range) => {
  const stack = await priced();
  await stack.apply("web", fleet({ target_capacity: 3 }));
  const plan = await stack.plan("web", fleet({ target_capacity: 3, ...fields }));
  const [min, max] = range.map((target_capacity) => ({ target_capacity, hourly_usd: target_capacity / 10 }));
  expect(plan.cost).toEqual({ from: { hourly_usd: 0.3 }, to: { hourly_usd: units / 10 }, range: { min, max } });
  expect(entryLines({ kind: "fleet", name: "web", ...plan })).toEqual(
    expect.arrayContaining([
      `  target: from 3 to ${units} unit${units === 1 ? "" : "s"}`,
      expect.stringMatching(new RegExp(`^  cost range: .* at ${range[0]} units?, up to .* at ${range[1]}$`)),
    ]),
  );
});

describe("beside schedules, NoTermination", () => {
  const schedules = (night: number, day: number) => [
    { cron: "0 20 * * *", target_capacity: night },
    { cron: "0 1 * * *", target_capacity: day },
  ];
  const NOTE =
    "With excess_capacity_termination_policy: NoTermination, a lower capacity ends no instance. Each is billed until it ends by itself.";
  const spec = (fields: object, policy = "NoTermination") =>
    fleet({ target_capacity: 3, excess_capacity_termination_policy: policy, ...fields });

  // It is midnight, so the night's entry is in force. The range is in instances.
  test.each([
    { when: "what is in force now is the most", night: 6, day: 1, running: 3, range: [6, 6] },
    { when: "more run than are in force", night: 1, day: 8, running: 3, range: [3, 8] },
    { when: "more run than any entry asks for", night: 1, day: 2, running: 3, range: [3, 3] },
    { when: "the fleet is new", night: 4, day: 0, running: 0, range: [4, 4] },
    { when: "a new fleet starts at the least", night: 2, day: 5, running: 0, range: [2, 5] },
  ])("keeps the range above what runs when $when", async ({ night, day, running, range }) => {
    const stack = await priced();
    if (running > 0) await stack.apply("web", spec({}));
    const edited = spec({ schedules: schedules(night, day) });
    const { cost, notes } = await stack.plan("web", edited);
    expect([cost.range?.min, cost.range?.max]).toMatchObject([
      { target_capacity: Math.min(night, day), hourly_usd: (range[0] ?? 0) / 10 },
      { target_capacity: Math.max(night, day), hourly_usd: (range[1] ?? 0) / 10 },
    ]);
    expect(cost.range?.min.note?.includes("NoTermination keeps") ?? false).toBe(range[0] !== Math.min(night, day));
    expect(notes).toContain(NOTE);

    await stack.apply("web", edited);
    await stack.advance(4 * MINUTE);
    const atNight = stack.running().length;
    await stack.advance(61 * MINUTE);
    expect(stack.live()).toMatchObject([{ targetCapacity: day }]);
    expect([atNight, stack.running().length]).toEqual(range);
  });

  test("is not mentioned by a plan whose fleet ends its excess, or has no schedule", async () => {
    const stack = await priced();
    const ending = await stack.plan("web", spec({ schedules: schedules(6, 1) }, "Default"));
    expect(ending.cost.range?.min).toEqual({ target_capacity: 1, hourly_usd: 0.1 });
    expect([...ending.notes, ...(await stack.plan("web", spec({}))).notes]).not.toContain(NOTE);
  });
});
