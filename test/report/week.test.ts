import { expect, test } from "vitest";
import type { Usage } from "../../src/api/model.ts";
import { watchBill } from "../support/bill.ts";
import { AMI, fleet, newStack, OTHER_AMI, type Stack, templateFleet } from "../support/fleets.ts";
import { DAY, HOUR, MINUTE } from "../support/stack.ts";
import { reportOf } from "./support.ts";

const ZONES = ["us-east-1a", "us-east-1b"];
const TYPES = ["m5.large", "c5.xlarge"];
const START = Date.UTC(2030, 0, 1, 9, 20);

const web = (ami: string) =>
  fleet({
    target_capacity: 4,
    allocation_strategy: "diversified",
    tags: { team: "shop" },
    schedules: [
      { cron: "0 8 * * *", target_capacity: 8 },
      { cron: "0 20 * * *", target_capacity: 3 },
    ],
    launch_specification: TYPES.flatMap((instance_type) =>
      ZONES.map((availability_zone) => ({ ami, instance_type, availability_zone })),
    ),
  });
const api = templateFleet(
  {
    target_capacity: 5,
    on_demand_target_capacity: 1,
    on_demand_fallback: { after: "2m", max_capacity: 4 },
    tags: { team: "shop" },
  },
  [{ instance_type: "r5.large" }],
);
const batch = (ami: string) =>
  fleet({ target_capacity: 3, terminate_instances_on_delete: false }, { ami, tags: { team: "data" } });
const nightly = fleet({ target_capacity: 6, tags: { team: "data" } }, { instance_type: "c5.xlarge" });

function expectClose(actual: Usage | undefined, truth: Record<string, number>, about: string) {
  const { interruptions, ...amounts } = truth;
  expect(actual?.interruptions, `${about}: interruptions`).toBe(interruptions);
  for (const [figure, amount] of Object.entries(amounts)) {
    const error = Math.abs(Number(actual?.[figure as keyof Usage] ?? Number.NaN) - amount) / (amount || 1);
    expect(error, `${about}: ${figure}`).toBeLessThan(0.02);
  }
}

/** The name of the resource that each fleet or request belongs to, from the tags that EC2 holds. */
function watchNames(stack: Stack) {
  const names = new Map<string | undefined, string>();
  stack.simulator.onChange(() => {
    for (const { id, tags } of stack.simulator.fleets())
      if (tags["spotkeeper:name"]) names.set(id, `fleet/${tags["spotkeeper:name"]}`);
  });
  return ({ fleetId }: { fleetId?: string }) => names.get(fleetId) ?? "instance/builder";
}

test("a week's report is within 2% of the simulator's bill, and counts each interruption", async () => {
  // Thirty times the usual interval, so whatever only a scan can notice is late.
  const stack = await newStack({ now: START, scanIntervalSeconds: 1800 });
  stack.control.setTimings({ pendingMs: 20_000, bootMs: 10_000, interruptionNoticeMs: 2 * MINUTE });
  stack.control.setBehaviour({ warnsOfEveryTermination: true, scaleInWaitsForNotice: true });
  const bill = watchBill(stack);
  const nameOf = watchNames(stack);
  const spotOf = (name: string) =>
    stack.running().filter((one) => one.lifecycle === "spot" && !one.noticed && nameOf(one) === name);
  const interrupt = (name: string, count = 1) => {
    for (const { id } of spotOf(name).slice(0, count)) stack.control.interrupt(id);
  };

  await stack.apply("web", web(AMI));
  await stack.apply("api", api);
  await stack.apply("batch", batch(AMI));
  await stack.apply("builder", { ami: AMI, instance_type: "m5.xlarge" }, { kind: "instance" });

  const happenings: Record<number, () => unknown> = {
    5: () => interrupt("fleet/web", 2),
    13: () => stack.apply("nightly", nightly),
    20: () => interrupt("instance/builder"),
    30: () => stack.apply("web", web(OTHER_AMI)),
    37: () => stack.api("POST", "/fleets/nightly/scale", { target_capacity: 2, duration: "5h" }),
    50: () => {
      stack.control.emptyPools({ instanceType: "r5.large" });
      interrupt("fleet/api", 3);
    },
    56: () => stack.control.refillPools(),
    62: () => stack.apply("batch", batch(OTHER_AMI)),
    70: () => stack.dropEvents(),
    73: () => interrupt("fleet/web", 3),
    // The oldest, so one that was kept.
    80: () => interrupt("fleet/batch"),
    96: () => stack.dropEvents(false),
    101: async () => {
      interrupt("fleet/nightly", 2);
      await stack.advance(3 * MINUTE);
      await stack.remove("nightly");
    },
    120: () => stack.simulator.call("TerminateInstances", { InstanceIds: [spotOf("fleet/web")[0]?.id ?? ""] }),
    130: () => stack.remove("builder", { kind: "instance" }),
    150: () => interrupt("fleet/api"),
  };
  for (let hour = 1; hour <= 168; hour++) {
    await stack.advance(START + hour * HOUR - Date.now());
    if (hour % 7 === 0) bill.setPrice(TYPES[hour % 2] ?? "", ZONES[(hour % 3) % 2] ?? "", 0.02 + (hour % 5) * 0.012);
    await happenings[hour]?.();
  }

  const now = Date.now();
  const only = (holds: (one: ReturnType<Stack["running"]>[number]) => boolean) => bill.total(START, now, holds);
  const report = await reportOf(stack);
  expect(report).toMatchObject({ estimate: true, unpriced: [], total: { interruptions: 13 } });
  expectClose(report.total, bill.total(START, now), "total");
  expect(only((one) => nameOf(one) === "fleet/api").on_demand_hours).toBeGreaterThan(168 + 15);

  expect(Object.fromEntries(report.groups.map(({ key, gone }) => [key, gone]))).toEqual({
    "fleet/web": false,
    "fleet/api": false,
    "fleet/batch": false,
    "fleet/nightly": true,
    "instance/builder": true,
  });
  for (const group of report.groups)
    expectClose(
      group,
      only((one) => nameOf(one) === group.key),
      `${group.key}`,
    );

  expect(report.days).toHaveLength(8);
  for (const day of report.days) expectClose(day, bill.total(Date.parse(day.day), Date.parse(day.day) + DAY), day.day);

  for (const pool of report.pools) {
    const name = [pool.instance_type, pool.availability_zone, pool.lifecycle].join();
    expectClose(
      pool,
      only((one) => [one.instanceType, one.zone, one.lifecycle].join() === name),
      name,
    );
  }

  const teams: Record<string, string> = { "fleet/web": "shop", "fleet/api": "shop", "instance/builder": "none" };
  const byTeam = (await reportOf(stack, "?by=tag:team")).groups;
  expect(byTeam.map(({ key }) => key)).toEqual(["shop", "data", null]);
  for (const group of byTeam)
    expectClose(
      group,
      only((one) => (teams[nameOf(one)] ?? "data") === (group.key ?? "none")),
      `team ${group.key}`,
    );

  expectClose((await reportOf(stack, "?since=36h")).total, bill.total(now - 36 * HOUR, now), "the last 36 hours");
  expect(stack.errors()).toEqual([]);
}, 300_000);
