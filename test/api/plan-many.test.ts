import { expect, test } from "vitest";
import { MAX_PLANS } from "../../src/api/routes.ts";
import { AMI, fleet, newStack, OTHER_AMI, type Stack } from "../support/fleets.ts";
import { SECOND } from "../support/stack.ts";
import { expectProblem, withoutEffect } from "./support.ts";

const planMany = (stack: Stack, items: unknown, query = "") => stack.api("POST", `/specs/plan${query}`, { items });
const named = (count: number, spec: (index: number) => object) =>
  Array.from({ length: count }, (_, index) => ({ name: `web-${index}`, spec: spec(index) }));

test("each spec gets the plan or the refusal that its own route gives, and nothing is stored", async () => {
  const stack = await newStack();
  for (const name of ["same", "resized", "replaced"]) await stack.apply(name, fleet());
  await stack.api("PUT", "/fleets/theirs?set=other", fleet());
  await stack.advance(20 * SECOND);
  await stack.idle();
  stack.control.setParameter("/golden", AMI);
  const golden = fleet({}, { ami: "resolve:ssm:/golden" });
  const items = [
    { name: "same", spec: fleet() },
    { name: "bad", spec: fleet({ target_capacity: -1 }) },
    { name: "resized", spec: fleet({ target_capacity: 5 }) },
    { name: "replaced", spec: fleet({}, { ami: OTHER_AMI }) },
    { name: "theirs", spec: fleet() },
    { name: "bad name", spec: fleet() },
    { name: "same", kind: "instance", spec: { ami: AMI, instance_type: "m5.large" } },
    { name: "looked-up", spec: golden },
    { name: "pinned", spec: golden, images: `/golden=${OTHER_AMI}` },
  ];
  const singly = [];
  for (const { kind = "fleet", name, spec, images = "" } of items) {
    const url = `/${kind}s/${encodeURIComponent(name)}/plan?set=ours&images=${images}`;
    const { status, body } = await stack.api("POST", url, spec);
    singly.push(status === 200 ? { plan: body } : { problem: body });
  }
  const { body } = await withoutEffect(stack, () => planMany(stack, items, "?set=ours"));
  expect(body.items).toEqual(singly);
  expect(body.items.map(({ plan, problem }) => plan?.action ?? problem.status).join(" ")).toBe(
    "none 422 update replace 409 422 create create create",
  );
});

test("a taint holds for every spec, as on its own route", async () => {
  const stack = await newStack();
  const items = named(2, () => fleet());
  for (const { name, spec } of items) await stack.apply(name, spec);
  const actions = async (query: string) =>
    (await planMany(stack, items, query)).body.items.map(({ plan }) => plan.action);
  expect(await actions("?taint=false")).toEqual(["none", "none"]);
  expect(await actions("?taint=true")).toEqual(["replace", "replace"]);
  expect((await planMany(stack, items, "?taint=yes")).status).toBe(422);
});

test("the table is read a few times, however many specs there are", async () => {
  const stack = await newStack();
  const items = named(12, (index) => fleet({ tags: { index: `${index}` } }));
  for (const { name, spec } of items) await stack.put(name, spec);
  await stack.idle();
  stack.usage.reset();
  const { body } = await planMany(stack, items);
  expect(body.items.map(({ plan }) => plan.action)).toEqual(Array(12).fill("none"));
  expect(stack.usage.functions["api-plan"].actions).toMatchObject({
    "dynamodb:GetItem": 1,
    "dynamodb:BatchGetItem": 2,
  });
});

test("when AWS is slow, it answers for the first specs before API Gateway would give up", async () => {
  const stack = await newStack();
  stack.control.setParameter("/golden", AMI);
  stack.aroundCall(async (call, run) => {
    if (call.service === "ssm") await new Promise((resolve) => setTimeout(resolve, 4 * SECOND));
    return run();
  });
  const start = Date.now();
  const { status, body } = await planMany(
    stack,
    named(MAX_PLANS, () => fleet({}, { ami: "resolve:ssm:/golden" })),
  );
  expect([status, body.items[0].plan.action]).toEqual([200, "create"]);
  expect(body.items.length).toBeLessThan(MAX_PLANS);
  expect(Date.now() - start).toBeLessThan(20 * SECOND);
});

test("an item that is not one fails alone, and a list that is too long fails whole", async () => {
  const stack = await newStack();
  const good = { name: "web", spec: fleet() };
  const items = [
    null,
    { name: "web" },
    { ...good, kind: "group" },
    { ...good, images: [] },
    { ...good, set: "a" },
    good,
  ];
  const { body } = await planMany(stack, items);
  expect(body.items.map(({ plan, problem }) => plan?.action ?? problem.errors[0].path).join(" ")).toBe(
    "name spec kind images set create",
  );
  for (const bad of [Array(MAX_PLANS + 1).fill(good), good, undefined])
    expect(expectProblem(await planMany(stack, bad), 422).errors[0].path).toBe("items");
});
