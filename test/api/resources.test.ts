import { describe, expect, test } from "vitest";
import { Plan, Resource, ResourceEvent, Revision, StackStatus, Unmanaged } from "../../src/api/model.ts";
import { AMI, fleet, idOf, ROLE } from "../support/fleets.ts";
import type { TestStack } from "../support/stack.ts";
import { expectProblem, KINDS, shareStack, withoutEffect } from "./support.ts";

let stack: TestStack;
shareStack((started) => (stack = started));

/** Parsing drops unknown keys, so this also fails for a field that the model does not declare. */
const expectModel = (model: { parse(value: unknown): unknown }, body: unknown) =>
  expect(model.parse(body)).toEqual(body);

describe.each(KINDS)("$base", ({ kind, base, spec }) => {
  const tagged = (v: string) => spec({ tags: { v } });
  const put = (name: string, body: object, headers = {}) => stack.api("PUT", `${base}/${name}`, body, headers);

  test("answers 202 to a change, 200 to none, and 404 once a delete has finished", async () => {
    const created = await put("life", spec());
    expect(created).toMatchObject({ status: 202, headers: { "content-type": "application/json" } });
    expect(created.body).toMatchObject({ kind, name: "life", generation: 1, status: { phase: "pending", id: null } });
    expect((await put("life", spec())).status).toBe(200);
    const { status } = await stack.settle("life", { kind });
    expect(status.id).toMatch(kind === "fleet" ? /^sfr-/ : /^sir-/);
    expect(status.conditions.map(({ type }) => type)).toEqual(
      expect.arrayContaining(["Ready", "Fulfilled", "Drifted"]),
    );
    expect(await withoutEffect(stack, () => put("life", spec()))).toMatchObject({
      status: 200,
      body: { generation: 1 },
    });
    expect(await put("life", tagged("2"))).toMatchObject({ status: 202, body: { generation: 2 } });

    for (let time = 0; time < 2; time++) {
      const deleted = await stack.api("DELETE", `${base}/life`);
      expect(deleted).toMatchObject({ status: 202, body: { status: { phase: "deleting" } } });
    }
    await stack.idle();
    expectProblem(await stack.api("GET", `${base}/life`), 404);
  });

  test("every answer has the shape of its model", async () => {
    const url = `${base}/shapes`;
    expectModel(Plan, await stack.plan("shapes", spec(), { kind }));
    expectModel(Resource, (await put("shapes", spec())).body);
    expectModel(Resource, await stack.settle("shapes", { kind }));
    expectModel(Plan, await stack.plan("shapes", spec({ spot_price: "0.3" }), { kind }));
    await stack.apply("shapes", tagged("2"), { kind });
    for (const action of ["pause", "resume", "reconcile", "rollback", "taint"]) {
      const answer = await stack.api("POST", `${url}/${action}`);
      expect([action, answer.status]).toEqual([action, 202]);
      expectModel(Resource, answer.body);
    }
    await stack.idle();
    const lists = { [base]: Resource, [`${url}/events`]: ResourceEvent, [`${url}/revisions`]: Revision };
    for (const [path, model] of Object.entries(lists)) {
      const { body } = await stack.api("GET", path);
      expect(Object.keys(body)).toEqual(["items", "next"]);
      expectModel(model.array().min(1), body.items);
    }
  });

  test.each([
    ["GET", ""],
    ["DELETE", ""],
    ["GET", "/events"],
    ["GET", "/revisions"],
    ...["reconcile", "taint", "pause", "resume", "rollback"].map((action) => ["POST", `/${action}`]),
  ])("%s {name}%s answers 404 for an unknown name", async (method, path) => {
    const answer = await withoutEffect(stack, () => stack.api(method, `${base}/nobody${path}`));
    expect(expectProblem(answer, 404).detail).toContain(`${kind} named nobody`);
  });

  test("a plan stores nothing and starts nothing", async () => {
    await stack.apply("planned", spec(), { kind });
    const plans = await withoutEffect(stack, async () => [
      await stack.plan("unplanned", spec(), { kind }),
      await stack.plan("planned", spec(), { kind }),
      await stack.plan("planned", tagged("2"), { kind }),
      await stack.plan("planned", spec({ spot_price: 0.3 }), { kind }),
    ]);
    expect(plans.map((plan) => plan.action)).toEqual(["create", "none", "update", "replace"]);
    expect(plans[2]?.changes).toMatchObject([{ path: "tags.v", from: null, to: "2", forces_replacement: false }]);
    expect(plans[0]?.etag).toBeNull();
  });

  test("the ETag changes with a submission, and not with the status", async () => {
    const { etag } = (await put("etag", spec())).headers;
    expect(etag).toMatch(/^"[^"]+"$/);
    await stack.settle("etag", { kind });
    expect((await stack.api("GET", `${base}/etag`)).headers.etag).toBe(etag);
    expect((await stack.plan("etag", tagged("2"), { kind })).etag).toBe(etag);
    const next = await put("etag", tagged("2"), { "If-Match": etag });
    expect(next.status).toBe(202);
    expect(next.headers.etag).not.toBe(etag);
  });

  test("a stale If-Match is refused on every write, without effect", async () => {
    const stale = { "if-match": (await put("stale", spec())).headers.etag ?? "" };
    const { etag } = (await put("stale", tagged("2"))).headers;
    await withoutEffect(stack, async () => {
      expectProblem(await put("stale", tagged("3"), stale), 412);
      expectProblem(await put("stale", tagged("2"), stale), 412);
      expectProblem(await put("stale", tagged("3"), { "if-match": "" }), 412);
      expectProblem(await stack.api("DELETE", `${base}/stale`, undefined, stale), 412);
      expectProblem(await stack.api("POST", `${base}/stale/rollback`, undefined, stale), 412);
      expectProblem(await put("absent", spec(), { "if-match": "*" }), 412);
    });
    expect((await put("stale", tagged("3"), { "if-match": `${stale["if-match"]}, ${etag}` })).status).toBe(202);
    expect((await put("stale", tagged("4"), { "if-match": "*" })).status).toBe(202);
  });

  test("an ETag does not outlive its resource when the name is used again", async () => {
    const { etag } = (await put("reborn", spec())).headers;
    await stack.remove("reborn", { kind });
    expect((await put("reborn", spec())).body.generation).toBe(1);
    expectProblem(await put("reborn", tagged("2"), { "if-match": etag }), 412);
    expect((await stack.api("GET", `${base}/reborn/revisions`)).body.items).toHaveLength(1);
  });

  test("of racing writers with the same guard, one wins", async () => {
    const race = async (round: string, headers: object) => {
      const answers = await Promise.all([1, 2, 3, 4].map((n) => put("race", tagged(round + n), headers)));
      expect(answers.map(({ status }) => status).sort()).toEqual([202, 412, 412, 412]);
      const winner = answers.find(({ status }) => status === 202);
      expect((await stack.settle("race", { kind })).spec).toEqual(winner?.body.spec);
      return winner?.headers.etag;
    };
    await race("b", { "if-match": await race("a", { "if-none-match": "*" }) });
  });

  test("each revision says who submitted it, when, why and what changed", async () => {
    const callers = ["user/first", "role/second", "role/third"].map((who) => `arn:aws:iam::111122223333:${who}`);
    const queue = [...callers];
    const undo = stack.aroundInvocation((invocation, run) => {
      const { requestContext } = Object(invocation.event);
      if (requestContext && requestContext.http.method !== "GET") requestContext.authorizer.iam.userArn = queue.shift();
      return run();
    });
    const submitted_at = new Date().toISOString();
    await stack.apply("who", tagged("1"), { kind });
    await put("who", tagged("2"), { "x-amz-user-arn": "someone-else" });
    await stack.api("POST", `${base}/who/rollback`, { generation: "1" });
    undo();
    expect((await stack.api("GET", `${base}/who/revisions`)).body.items).toMatchObject([
      { generation: 1, submitted_by: callers[0], cause: "submit", submitted_at },
      { generation: 2, submitted_by: callers[1], cause: "submit", changes: [{ path: "tags.v", from: "1", to: "2" }] },
      { generation: 3, submitted_by: callers[2], cause: "rollback", changes: [{ path: "tags.v", to: "1" }] },
    ]);
  });

  test("a rollback or an import that cannot be done is refused without effect", async () => {
    const id = idOf(await stack.apply("alone", spec(), { kind }));
    await withoutEffect(stack, async () => {
      expectProblem(await stack.api("POST", `${base}/alone/rollback`), 409);
      for (const body of [{ generation: 2 }, { generation: 0 }, { generation: 1.5 }, { generaton: 1 }, [1]]) {
        expectProblem(await stack.api("POST", `${base}/alone/rollback`, body), 422);
      }
      expectProblem(await stack.api("POST", `${base}/second/import`, { id }), 409);
      expectProblem(await stack.api("POST", `${base}/second/import`), 400);
      for (const body of [{}, { id: 7 }, { id: "i-0123456789abcdef0" }, { id, force: true }]) {
        expectProblem(await stack.api("POST", `${base}/second/import`, body), 422);
      }
    });
  });
});

test("a fleet and an instance may share a name", async () => {
  for (const { kind, spec } of KINDS) await stack.apply("twice", spec(), { kind });
  await stack.remove("twice", { kind: "instance" });
  expect((await stack.get("twice")).status.phase).toBe("active");
  const listed = async (base: string) => (await stack.api("GET", base)).body.items.map((one: Resource) => one.name);
  expect(await listed("/fleets")).toContain("twice");
  expect(await listed("/instances")).not.toContain("twice");
});

test("the stack's status and the unmanaged fleets have the shapes of their models", async () => {
  const { SpotFleetRequestId: id } = stack.simulator.call("RequestSpotFleet", {
    SpotFleetRequestConfig: {
      IamFleetRole: ROLE,
      TargetCapacity: 1,
      LaunchSpecifications: [{ ImageId: AMI, InstanceType: "m5.large" }],
    },
  });
  await stack.scan();
  expectModel(StackStatus, (await stack.api("GET", "/status")).body);
  const { items } = (await stack.api("GET", "/unmanaged")).body;
  expect(items).toMatchObject([{ id }]);
  expectModel(Unmanaged.array(), items);
});

test("user data shows as a hash everywhere but in the resource's own spec", async () => {
  const script = (word: string) => fleet({}, { user_data: `#!/bin/sh\nexport KEY=${word}\n` });
  await stack.apply("secret", script("hunter1"));
  const answers = [await stack.plan("secret", script("hunter2")), (await stack.get("secret")).status, stack.logs];
  for (const path of ["", "/secret/events", "/secret/revisions"]) {
    answers.push((await stack.api("GET", `/fleets${path}`)).body);
  }
  expect(JSON.stringify(answers)).not.toMatch(/hunter|IyEvYmluL3No/);
  expect(JSON.stringify(answers[0])).toMatch(/sha256:[0-9a-f]{64}/);
  expect((await stack.plan("secret", (await stack.get("secret")).spec)).action).toBe("none");
});

test("a submission that the table refuses is answered as a failure, and can be sent again", async () => {
  await stack.idle();
  const undo = stack.failTableWrites();
  expectProblem(await stack.api("PUT", "/fleets/unlucky", fleet()).finally(undo), 500);
  expectProblem(await stack.api("GET", "/fleets/unlucky"), 404);
  expect((await stack.apply("unlucky", fleet())).generation).toBe(1);
});
