import { describe, expect, test } from "vitest";
import { expectProblem } from "../api/support.ts";
import { cli } from "../cli/cli.ts";
import { AMI, fleet, idOf, newStack, ROLE, resizeOutside, type Stack, templateFleet } from "../support/fleets.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../support/stack.ts";
import { reportOf, watchWrites } from "./support.ts";

const about = (amount: number) => expect.closeTo(amount, 1);
const hoursBy = async (stack: Stack, query = "") =>
  (await reportOf(stack, query)).groups.map(({ key, instance_hours }) => [key, instance_hours]);

test("a quiet scan writes nothing for any fleet, and asks EC2 as much for five as for one", async () => {
  const stack = await newStack();
  const writes = watchWrites(stack);
  const quietScan = async () => {
    await stack.advance(HOUR);
    await stack.scan();
    await stack.advance(DAY);
    const [written, asked] = [writes.length, stack.simulator.calls.length];
    await stack.scan();
    return { writes: writes.slice(written), calls: stack.simulator.calls.length - asked };
  };
  await stack.apply("a", fleet());
  const one = await quietScan();
  for (const name of "bcde") await stack.apply(name, fleet());
  expect(await quietScan()).toEqual({ writes: ["scan"], calls: one.calls });
  expect((await reportOf(stack)).total.instance_hours).toEqual(about(2 * 50 + 8 * 25));
});

test("hours are counted while the stack is paused, at the price of their time", async () => {
  const stack = await newStack();
  stack.control.setPrice("m5.large", 0.05);
  const id = idOf(await stack.apply("web", fleet()));
  await stack.api("POST", "/pause");
  await stack.advance(10 * HOUR);
  resizeOutside(stack, id, 5);
  await stack.advance(10 * HOUR);
  stack.control.setPrice("m5.large", 0.08);
  await stack.advance(10 * HOUR);
  expect((await reportOf(stack)).days.slice(-2)).toMatchObject([
    { day: "2030-01-01", instance_hours: about(20 + 70), spend_usd: expect.closeTo(70 * 0.05 + 20 * 0.08) },
    { day: "2030-01-02", instance_hours: about(30), spend_usd: expect.closeTo(30 * 0.08) },
  ]);
});

test("a report stores nothing", async () => {
  const stack = await newStack();
  await stack.apply("web", fleet());
  stack.control.interrupt(stack.running()[0]?.id ?? "");
  await stack.advance(MINUTE);
  const writes = watchWrites(stack);
  expect([(await reportOf(stack)).total.interruptions, writes]).toEqual([1, []]);
});

test("changes within an hour are filed as one entry, which expires", async () => {
  const stack = await newStack();
  for (const target_capacity of [2, 8, 4, 6, 1]) {
    await stack.apply("web", fleet({ target_capacity }));
    await stack.advance(6 * MINUTE);
  }
  await stack.remove("web");
  const entries = (await stack.table.items()).filter(({ pk }) => pk.startsWith("usage#"));
  expect(entries.map(({ expires }) => Math.round((Number(expires) * SECOND - Date.now()) / DAY))).toEqual([91]);
  expect(await hoursBy(stack)).toEqual([["fleet/web", about(2.1)]]);
});

test.each([
  ["the record's write", "fleet", "before"],
  ["the reply to the record's write", "fleet", "after"],
  ["the entry's write", "usage#", "before"],
  ["the reply to the entry's write", "usage#", "after"],
] as const)("no hour is lost or doubled when %s fails", async (_, partition, when) => {
  const stack = await newStack();
  await stack.apply("web", fleet({ target_capacity: 4 }));
  await stack.advance(10 * HOUR);
  let [isFiling, failed] = [false, 0];
  const matches = ({ input }: { input: unknown }) => {
    const { pk } = input as { pk: string };
    isFiling ||= pk.startsWith("usage#");
    return isFiling && pk.startsWith(partition) && ++failed === 1;
  };
  stack.failTableWrites({ matches, when });
  await stack.apply("web", fleet({ target_capacity: 1 }));
  await stack.advance(10 * HOUR);
  expect(failed).toBeGreaterThan(0);
  expect(await hoursBy(stack)).toEqual([["fleet/web", about(50)]]);
});

test("a fleet counts from its import to its release, and a name that is used again adds up", async () => {
  const stack = await newStack();
  const LaunchSpecifications = [{ ImageId: AMI, InstanceType: "m5.large" as const }];
  const SpotFleetRequestConfig = { IamFleetRole: ROLE, TargetCapacity: 3, LaunchSpecifications };
  const id = stack.simulator.call("RequestSpotFleet", { SpotFleetRequestConfig }).SpotFleetRequestId;
  await stack.advance(5 * HOUR);
  await stack.api("POST", "/fleets/web/import", { id });
  await stack.advance(2 * HOUR);
  await stack.api("POST", "/fleets/web/release");
  await stack.advance(5 * HOUR);
  await stack.scan();
  const { groups, notes } = await reportOf(stack);
  expect(groups).toMatchObject([{ key: "fleet/web", gone: true, instance_hours: about(6) }]);
  expect(notes).toContainEqual(expect.stringMatching(/^No usage is on record in this period before 2030-01-01T05:00/));

  await stack.apply("web", fleet());
  await stack.advance(HOUR);
  expect((await reportOf(stack)).groups).toMatchObject([{ key: "fleet/web", gone: false, instance_hours: about(8) }]);
});

test("each hour goes to the tag that it had then, also once the specs are purged", async () => {
  const stack = await newStack();
  for (const [tags, hours] of [
    [{}, 1],
    [{ team: "a" }, 3],
    [{ team: "null" }, 2],
  ] as const) {
    await stack.apply("web", fleet({ tags }));
    await stack.advance(hours * HOUR);
  }
  await stack.remove("web");
  await stack.advance(10 * MINUTE);
  await stack.scan();
  expect(await hoursBy(stack, "?by=tag:team")).toEqual([
    ["a", about(6)],
    ["null", about(4)],
    [null, about(2)],
  ]);
  expect(await hoursBy(stack, "?by=tag:constructor")).toEqual([[null, about(12)]]);
});

describe("a price that is missing", () => {
  async function mixed() {
    const stack = await newStack();
    stack.control.setPrice("m5.large", 0.05);
    await stack.apply("web", fleet({}, { availability_zone: "us-east-1a" }));
    const overrides = [{ instance_type: "c5.large", availability_zone: "us-east-1b" }];
    await stack.apply("api", templateFleet({ on_demand_target_capacity: 1 }, overrides));
    await stack.advance(10 * HOUR);
    return stack;
  }

  test("for one pool is named, and its hours are in no amount", async () => {
    const stack = await mixed();
    stack.control.setPrice("c5.large", null);
    const { total, unpriced, notes } = await reportOf(stack);
    expect(total).toMatchObject({ instance_hours: about(40), unpriced_hours: about(10) });
    expect([total.spend_usd, total.savings_usd]).toEqual([expect.closeTo(1 + 0.85), expect.closeTo(1.92 - 1)]);
    const reason = "No Spot price is known for c5.large in us-east-1b.";
    expect(unpriced).toEqual([
      { instance_type: "c5.large", availability_zone: "us-east-1b", price: "spot", instance_hours: about(10), reason },
    ]);
    expect(notes).toContain("The amounts leave out 10 instance-hours with no known price.");
  });

  test("On-Demand makes the savings unknown, and with none at all the spend is too", async () => {
    const stack = await mixed();
    stack.control.addFault({ action: "GetProducts", code: "AccessDeniedException" });
    const { groups, unpriced } = await reportOf(stack);
    expect(groups[0]).toMatchObject({ spend_usd: expect.closeTo(1), on_demand_usd: null, savings_usd: null });
    expect(unpriced.map(({ price, instance_hours }) => [price, instance_hours])).toEqual([
      ["on-demand", about(20)],
      ["on-demand", about(20)],
    ]);

    stack.control.addFault({ action: "DescribeSpotPriceHistory", code: "UnauthorizedOperation" });
    const blind = await reportOf(stack);
    expect(blind.total).toMatchObject({ spend_usd: null, savings_usd: null, unpriced_hours: about(40) });
    expect(blind.unpriced[0]?.reason).toContain("EC2 did not give its Spot prices");
  });
});

test("it says when no scan has looked", async () => {
  const stack = await newStack();
  await stack.apply("web", fleet());
  await stack.scan();
  await stack.advance(2 * HOUR);
  expect((await reportOf(stack, "?since=1h")).notes).toEqual([
    expect.stringContaining("is an estimate"),
    expect.stringContaining("No scan has finished since 2030-01-01T00:00"),
  ]);
});

test("the period and the grouping are read, or refused by name", async () => {
  const stack = await newStack();
  for (const [since, time] of Object.entries({
    "": "2029-12-25T00:00",
    "1d12h": "2029-12-30T12:00",
    "90d": "2029-10-03T00:00",
    "2029-12-01": "2029-12-01T00:00",
    "2029-12-31T10:00:00%2B02:00": "2029-12-31T08:00",
  }))
    expect((await reportOf(stack, `?since=${since}`)).since).toBe(`${time}:00.000Z`);
  const refused = ["since=7", "since=0s", "since=-1d", "since=91d", "since=2029-02-30", "since=2031-01-01"];
  for (const query of [...refused, "by=team", "by=tag:", `by=tag:${"k".repeat(129)}`]) {
    const { errors } = expectProblem(await stack.api("GET", `/report?${query}`), 422);
    expect(errors, query).toMatchObject([{ path: query.split("=")[0] }]);
  }
});

test("the command prints tables, or the answer as JSON", async () => {
  const stack = await newStack();
  const run = (...args: string[]) => cli(["report", ...args, "--endpoint", stack.url]);
  expect((await run()).stdout).toMatch(
    /^No instance ran from 2029-12-25 00:00 to 2030-01-01 00:00 UTC.\nThis is an est/,
  );

  stack.control.setPrice("m5.large", 0.024);
  await stack.apply("web", fleet({ target_capacity: 10, tags: { team: "shop" } }, { availability_zone: "us-east-1a" }));
  await stack.apply("old", fleet({}, { availability_zone: "us-east-1a" }));
  await stack.advance(50 * HOUR);
  stack.control.interrupt(stack.running()[0]?.id ?? "");
  await stack.remove("old");
  await stack.advance(10 * SECOND);
  await stack.scan();
  expect((await run("--since", "2d")).stdout).toMatchInlineSnapshot(`
    "Estimate for 2030-01-01 02:00 to 2030-01-03 02:00 UTC

    NAME              HOURS  SPEND   AT ON-DEMAND  SAVED         INTERRUPTIONS
    fleet/web         480.0  $11.52  $46.08        $34.56 (75%)  1
    fleet/old (gone)  96.0   $2.30   $9.22         $6.91 (75%)   0
    total             576.0  $13.82  $55.30        $41.47 (75%)  1

    POOL      ZONE        HOURS  INTERRUPTIONS  PER 1,000 HOURS
    m5.large  us-east-1a  576.0  1              1.7

    This is an estimate at Linux list prices, not your bill. Disks, traffic, licences and discounts are left out.
    "
  `);
  const byTeam = await run("--by", "tag:team");
  expect(byTeam.stdout).toMatch(/^tag:team +HOURS.*\nshop +500\.\d.*\n\(no tag\) +100\.0 /m);
  expect((await run("--json")).json()).toEqual(await reportOf(stack));
  expect(await run("--since", "week")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("since: Give a duration"),
  });
});
