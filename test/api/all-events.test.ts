import { expect, test } from "vitest";
import { StackEvent } from "../../src/api/model.ts";
import { AMI, fleet, newStack, type Stack } from "../support/fleets.ts";
import { SECOND } from "../support/stack.ts";
import { expectProblem } from "./support.ts";

async function everyEvent(stack: Stack, limit: number) {
  const events: StackEvent[] = [];
  let next = "";
  do {
    const { body } = await stack.api("GET", `/events?limit=${limit}&next=${next}`);
    expect(body.items.length).toBeLessThanOrEqual(limit);
    events.push(...body.items.map((item: unknown) => StackEvent.strict().parse(item)));
    next = body.next;
  } while (next);
  return events;
}

async function expectWhole(stack: Stack, events: StackEvent[], path: string) {
  const own = events.filter(({ kind, name }) => `/${kind}s/${name}` === path).map(({ kind, name, ...event }) => event);
  expect(own).toEqual((await stack.api("GET", `${path}/events?order=desc&limit=1000`)).body.items);
}

test("every resource's events are listed once, newest first, at any page size", async () => {
  const stack = await newStack();
  const names = ["web", "web-2", "jobs"];
  for (const capacity of [1, 3]) {
    for (const name of names) await stack.put(name, fleet({ target_capacity: capacity }));
    await stack.apply("web", { ami: AMI, instance_type: "m5.large" }, { kind: "instance" });
    await stack.idle();
  }
  // More in one second than one read takes.
  for (let round = 0; round < 14; round++) await stack.api("POST", `/fleets/jobs/${round % 2 ? "resume" : "pause"}`);
  await stack.idle();

  const events = await everyEvent(stack, 1000);
  for (const path of [...names.map((name) => `/fleets/${name}`), "/instances/web"])
    await expectWhole(stack, events, path);
  const seconds = events.map(({ at }) => at.slice(0, 19));
  expect(seconds).toEqual(seconds.toSorted().reverse());
  for (const limit of [1, 7]) expect(await everyEvent(stack, limit)).toEqual(events);
  expectProblem(await stack.api("GET", "/events?next=web"), 422);
});

test("a write that fails leaves no event, and doubles none", async () => {
  const stack = await newStack();
  await stack.apply("web", fleet());
  await stack.idle();
  await stack.advance(5 * SECOND);
  const mend = stack.failTableWrites({ matches: (call) => JSON.stringify(call).includes('"pk":"fleet"') });
  expect((await stack.api("POST", "/fleets/web/pause")).status).toBe(500);
  mend();
  await expectWhole(stack, await everyEvent(stack, 1), "/fleets/web");
  await stack.advance(5 * SECOND);
  await stack.apply("web", fleet({ target_capacity: 3 }));
  await expectWhole(stack, await everyEvent(stack, 1), "/fleets/web");
});

test("the events of a deleted or released resource stay, and end with what became of it", async () => {
  const stack = await newStack();
  for (const name of ["web", "jobs"]) await stack.apply(name, fleet());
  await stack.remove("web");
  await stack.advance(SECOND);
  expect((await stack.api("POST", "/fleets/jobs/release")).status).toBe(200);
  await stack.apply("web", fleet());

  const events = (await everyEvent(stack, 100)).reverse();
  const web = events.filter(({ name }) => name === "web");
  const firstLife = web.slice(0, web.findIndex(({ reason }) => reason === "Deleted") + 1);
  expect(firstLife.map(({ reason }) => reason)).toEqual(expect.arrayContaining(["Submitted", "Deleting", "Deleted"]));
  expect(firstLife.map(({ sequence }) => sequence)).toEqual(firstLife.map((_, index) => index + 1));
  expect(web[firstLife.length]).toMatchObject({ sequence: 1, reason: "Submitted" });
  expect(events.findLast(({ name }) => name === "jobs")?.reason).toBe("Released");
});

test("a page reads no list of resources, and writes are spread over partitions", async () => {
  const stack = await newStack();
  const partitions = new Set<string>();
  let reads: string[] = [];
  stack.aroundCall((call, run) => {
    for (const [pk] of JSON.stringify(call).matchAll(/timeline#\d+/g)) if (call.action === "put") partitions.add(pk);
    reads.push(call.action);
    return run();
  });
  await stack.api("POST", "/pause");
  for (let index = 0; index < 30; index++) await stack.put(`web-${index}`, fleet());
  await stack.idle();
  reads = [];
  expect((await stack.api("GET", "/events?limit=2")).body.items).toHaveLength(2);
  expect(reads.filter((action) => action === "query")).toHaveLength(8 + 2);
  expect(partitions.size).toBeGreaterThan(5);
});
