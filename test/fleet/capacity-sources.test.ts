import { expect, test } from "vitest";
import {
  AMI,
  cancelOutside,
  fleet,
  idOf,
  newStack,
  OTHER_AMI,
  resizeOutside,
  templateFleet,
} from "../support/fleets.ts";
import { serving, web } from "../support/rollouts.ts";
import { scale, targets } from "../support/scaling.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../support/stack.ts";

const OFFICE = [
  { cron: "0 8 * * *", target_capacity: 5 },
  { cron: "0 20 * * *", target_capacity: 0 },
];
const scanned = (now?: number) => newStack({ scanIntervalSeconds: 60, now });
const at = (time: string) => Date.parse(`2030-01-01T${time}Z`);

test("a fleet starts at the entry that fired last, and follows the next with no new generation", async () => {
  const stack = await scanned(at("19:57:00"));
  const plan = await stack.plan("ci", fleet({ schedules: OFFICE }));
  const created = await stack.apply("ci", fleet({ schedules: OFFICE }));
  const expected = {
    wanted: 5,
    source: "schedule",
    changes_at: "2030-01-01T20:00:00.000Z",
    next: { target_capacity: 0 },
  };
  expect([plan.capacity, created.status.capacity]).toMatchObject([expected, expected]);
  expect(stack.sent("RequestSpotFleet")[0].SpotFleetRequestConfig.TargetCapacity).toBe(5);

  await stack.advance(at("19:59:58") - Date.now());
  expect(targets(stack)).toEqual([5]);
  await stack.advance(10 * SECOND);
  expect(targets(stack)).toEqual([0]);
  await stack.advance(5 * MINUTE);
  expect(await stack.get("ci")).toMatchObject({ generation: 1, status: { phase: "active", capacity: { wanted: 0 } } });
  expect(await stack.reasons("ci")).not.toContain("Drifted");
  expect((await stack.plan("ci", fleet({ schedules: OFFICE }))).action).toBe("none");
});

test("an outage over several firings ends at the one in force", async () => {
  const stack = await newStack({ now: at("21:00:00") });
  await stack.apply("ci", fleet({ schedules: OFFICE }));
  await stack.advance(2 * DAY + 13 * HOUR);
  await stack.reconcile("ci");
  expect(stack.sent("ModifySpotFleetRequest").map((call) => call.TargetCapacity)).toEqual([5]);
});

test.each([
  { policy: "heal", between: 5 },
  { policy: "report", between: 9 },
])(
  "under $policy, drift from a schedule ends at $between, and the next firing is written",
  async ({ policy, between }) => {
    const stack = await scanned(at("19:50:00"));
    const id = idOf(await stack.apply("ci", fleet({ schedules: OFFICE, drift_policy: policy })));
    await stack.advance(MINUTE);
    resizeOutside(stack, id, 9);
    await stack.advance(5 * MINUTE);
    expect(targets(stack)).toEqual([between]);
    expect(await stack.reasons("ci")).toContain("Drifted");
    await stack.advance(8 * MINUTE);
    expect(targets(stack)).toEqual([0]);
  },
);

test("a schedule is followed while the newest launch settings have failed, and by a healed fleet", async () => {
  const stack = await scanned(at("07:50:00"));
  const id = idOf(await stack.apply("ci", fleet()));
  stack.control.registerImage(OTHER_AMI, { missing: true });
  const failed = await stack.apply("ci", fleet({ schedules: OFFICE, target_capacity: 3 }, { ami: OTHER_AMI }));
  expect(failed.status.phase).toBe("failed");
  await stack.advance(15 * MINUTE);
  expect(targets(stack)).toEqual([5]);
  cancelOutside(stack, id);
  await stack.advance(5 * MINUTE);
  expect(stack.running().map(({ imageId }) => imageId)).toEqual(Array(5).fill(AMI));
});

test("taking the schedules out goes back to the spec, under report too", async () => {
  const stack = await scanned(at("12:00:00"));
  await stack.apply("ci", fleet({ schedules: OFFICE, drift_policy: "report" }));
  const { status } = await stack.apply("ci", fleet({ drift_policy: "report" }));
  expect([targets(stack), status.capacity?.source]).toEqual([[2], "spec"]);
});

test("an override outlasts applies and replacements, says who set it, and expires", async () => {
  const stack = await scanned();
  await stack.apply("web", fleet());
  const scaled = await scale(stack, { target_capacity: 6, duration: "2h" });
  expect(targets(stack)).toEqual([6]);
  expect(scaled.generation).toBe(1);
  expect(scaled.status.capacity).toMatchObject({
    wanted: 6,
    source: "override",
    override: { target_capacity: 6, by: expect.stringContaining("arn:") },
    next: { source: "spec", target_capacity: 2 },
  });

  const edited = fleet({ target_capacity: 3 }, { ami: OTHER_AMI });
  expect((await stack.plan("web", edited)).notes.join()).toContain("the override in force sets the capacity, to 6");
  await stack.apply("web", edited);
  expect(targets(stack)).toEqual([6]);
  await stack.advance(2 * HOUR + 5 * MINUTE);
  expect(targets(stack)).toEqual([3]);
  expect((await stack.get("web")).status.capacity).toMatchObject({ source: "spec", override: null, changes_at: null });
  expect(await stack.reasons("web")).not.toContain("Drifted");
});

test("an override outranks a schedule, which takes over where it has got to", async () => {
  const stack = await scanned(at("19:55:00"));
  await stack.apply("web", fleet({ schedules: OFFICE }));
  await scale(stack, { target_capacity: 7 });
  await stack.advance(10 * MINUTE);
  expect(targets(stack)).toEqual([7]);
  await scale(stack, { clear: true });
  expect(targets(stack)).toEqual([0]);
});

test.each([{ policy: "heal" }, { policy: "report" }])(
  "under $policy, an override outranks whoever owns the capacity, who then gets theirs back",
  async ({ policy }) => {
    const stack = await scanned();
    const id = idOf(await stack.apply("web", fleet({ ignore_changes: ["target_capacity"], drift_policy: policy })));
    resizeOutside(stack, id, 8);
    await stack.advance(MINUTE);
    await scale(stack, { target_capacity: 1 });
    await stack.advance(5 * MINUTE);
    resizeOutside(stack, id, 4);
    await stack.advance(5 * MINUTE);
    expect(targets(stack)).toEqual([1]);

    expect((await scale(stack, { clear: true })).status.capacity).toMatchObject({ wanted: 8, source: "external" });
    await stack.advance(MINUTE);
    expect(targets(stack)).toEqual([8]);
    resizeOutside(stack, id, 9);
    await stack.advance(5 * MINUTE);
    expect(targets(stack)).toEqual([9]);
  },
);

test("an override that is cleared before any read shows it is undone all the same", async () => {
  const stack = await scanned();
  await stack.apply("web", fleet({ ignore_changes: ["target_capacity"] }));
  stack.control.setTimings({ staleReadMs: 30 * SECOND });
  await stack.api("POST", "/fleets/web/scale", { target_capacity: 9 });
  await stack.until(() => stack.sent("ModifySpotFleetRequest").length > 0);
  await scale(stack, { clear: true });
  await stack.advance(10 * MINUTE);
  expect(targets(stack)).toEqual([2]);
});

test("an override's scale-in drains first", async () => {
  const stack = await serving(web());
  await scale(stack, { target_capacity: 3 });
  await stack.advance(5 * MINUTE);
  expect([stack.running().length, stack.cutOff(), stack.seen.leastReady]).toEqual([3, [], 3]);
});

test.each([
  { what: "On-Demand capacity", spec: templateFleet({ on_demand_target_capacity: 1 }) },
  { what: "a fleet that keeps its excess", spec: fleet({ excess_capacity_termination_policy: "NoTermination" }) },
  {
    what: "someone else's On-Demand capacity",
    spec: templateFleet({
      on_demand_target_capacity: 1,
      ignore_changes: ["target_capacity", "on_demand_target_capacity"],
    }),
  },
])("an override of 0 stops $what, and clearing it brings all back", async ({ spec }) => {
  const stack = await scanned();
  await stack.apply("web", spec);
  await stack.advance(MINUTE);
  const markets = () =>
    stack
      .running()
      .map(({ lifecycle }) => lifecycle)
      .sort();
  const before = markets();
  await scale(stack, { target_capacity: 0 });
  await stack.advance(10 * MINUTE);
  expect(markets()).toEqual([]);
  await scale(stack, { clear: true });
  await stack.advance(MINUTE);
  expect([markets(), before.length]).toEqual([before, 2]);
});

test("an override during a replacement holds for the new fleet", async () => {
  const stack = await serving(web({ rollout: { max_surge: 2 } }));
  await stack.put("web", web({ rollout: { max_surge: 2 } }, { ami: OTHER_AMI }));
  await stack.until(() => stack.seen.mostNew >= 4);
  await scale(stack, { target_capacity: 0 });
  await stack.advance(10 * MINUTE);
  expect([stack.running(), targets(stack)]).toEqual([[], [0]]);
});

test.each([
  { body: {}, status: 422, says: "target_capacity" },
  { body: { target_capacity: -1 }, status: 422, says: "from 0 to 10000" },
  { body: { target_capacity: 1, duration: 2 }, status: 422, says: "such as 90m" },
  { body: { target_capacity: 1, clear: true }, status: 422, says: "not both" },
  { body: { capacity: 1 }, status: 422, says: "Unknown field" },
  { body: { target_capacity: "3", duration: "1d12h" }, status: 202, says: "2030-01-02T12:00" },
  { body: { target_capacity: 1 }, fields: { fleet_type: "request" }, status: 409, says: "type maintain" },
])("scaling with $body answers $status", async ({ body, fields, status, says }) => {
  const stack = await newStack();
  await stack.apply("web", fleet(fields));
  const answer = await stack.api("POST", "/fleets/web/scale", body);
  expect([answer.status, JSON.stringify(answer.body)]).toEqual([status, expect.stringContaining(says)]);
});
