// Nothing grows without bound, and what was accepted can be read.
import { expect, test } from "vitest";
import { AMI, cancelOutside, fleet, idOf, newStack } from "../support/fleets.ts";
import { MINUTE, SECOND } from "../support/stack.ts";

test("every instance that a replacement left running is listed and priced, and no stored request piles up", async () => {
  const stack = await newStack();
  const spec = fleet({ target_capacity: 1, terminate_instances_on_delete: false });
  const first = await stack.apply("web", spec);
  for (let round = 0; round < 22; round++) {
    await stack.api("POST", "/fleets/web/taint");
    await stack.settle("web");
  }
  await stack.idle();
  const { observed, cost } = (await stack.get("web")).status;
  expect([stack.running().length, observed?.kept_instances?.length]).toEqual([23, 22]);
  expect(cost?.hourly_usd).toBeCloseTo(23 * Number(first.status.cost?.hourly_usd), 3);
  const requests = (await stack.table.items()).filter(({ sk }) => sk.startsWith("request#"));
  expect(requests).toMatchObject([{ expires: expect.any(Number) }]);
});

const tags = (fill: string) =>
  Object.fromEntries(Array.from({ length: 45 }, (_, index) => [`key-${index}`, fill.repeat(230)]));
const subnets = Array.from({ length: 300 }, (_, index) => `subnet-${index.toString(16).padStart(16, "0")}a`);
const pools = (fill: string) =>
  subnets.map((subnet_id) => ({ ami: AMI, instance_type: "m5.large", subnet_id, tags: tags(fill) }));

test("a spec of over 3 MB can be read, planned, changed and deleted, and each answer says what it leaves out", async () => {
  const stack = await newStack();
  const spec = (fill: string) => fleet({ target_capacity: 1, launch_specification: pools(fill) });
  await stack.put("web", spec("a"));
  await stack.idle();
  const web = await stack.get("web");
  expect([web.status.phase, web.omitted]).toMatchObject(["active", [{ path: "status.observed" }]]);
  expect([web.spec.launch_specification, web.status.observed?.instances]).toMatchObject([
    { length: 300 },
    { length: 1 },
  ]);
  const plan = await stack.plan("web", spec("b"));
  expect(plan.changes.length + Number(plan.omitted?.[0]?.count)).toBe(300 * 45);

  await stack.api("POST", "/fleets/web/pause");
  await stack.put("web", spec("b"));
  for (const path of ["/fleets", "/fleets/web/revisions", "/fleets/web/revisions?order=desc"])
    expect([path, (await stack.api("GET", path)).body.items?.length]).toEqual([path, 1]);
  expect((await stack.api("DELETE", "/fleets/web")).status).toBe(202);
});

test("a small body that would be too large with its pools written out is refused", async () => {
  const stack = await newStack();
  const { status, body } = await stack.api(
    "PUT",
    "/fleets/web",
    fleet({}, { subnet_id: subnets.join(","), tags: tags("é") }),
  );
  expect([status, body.detail]).toEqual([413, expect.stringContaining("with every pool written out")]);
});

async function withOrphans() {
  const stack = await newStack();
  const ids: Record<string, string> = {};
  for (const name of ["a", "b", "c", "d", "e"])
    ids[name] = idOf(await stack.apply(name, fleet({ target_capacity: 1 })));
  await stack.idle();
  for (const sk of ["a", "e"]) await stack.table.delete({ pk: "fleet", sk });
  const orphans = async () =>
    (await stack.api("GET", "/status")).body.orphans.map(({ name }: { name: string }) => name).sort();
  return { stack, ids, orphans };
}

test.each([
  { what: "of a newer format", item: { format: 99, body: "{}" } },
  { what: "that is not JSON", item: { format: 2, body: "{" } },
  { what: "that is no record", item: { format: 2, body: "{}" } },
])("orphans are found beside a record $what, whose own fleet is none", async ({ item }) => {
  const { stack, orphans } = await withOrphans();
  await stack.table.put({ pk: "fleet", sk: "c", ...item });
  await stack.scan();
  expect([await orphans(), (await stack.api("GET", "/fleets")).body.unreadable]).toEqual([["a", "e"], ["c"]]);
});

test("orphans are found, and later forgotten, by a scan that needs several runs", async () => {
  const { stack, ids, orphans } = await withOrphans();
  stack.aroundCall(async (call, run) => {
    const query = call.input as { pk?: string; limit?: number };
    if (call.function !== "scan" || call.action !== "query" || query.pk !== "fleet") return run();
    query.limit = 2;
    await new Promise((resolve) => setTimeout(resolve, 4 * MINUTE));
    return run();
  });
  await stack.scan();
  expect(await orphans()).toEqual(["a"]);
  await stack.scan();
  expect(await orphans()).toEqual(["a", "e"]);
  cancelOutside(stack, ids.a ?? "");
  await stack.advance(5 * SECOND);
  await stack.scan();
  expect(await orphans()).toEqual(["e"]);
});
