import { describe, expect, test } from "vitest";
import { AMI, condition, idOf, newStack, OTHER_AMI, type Stack } from "../support/fleets.ts";
import { MINUTE, SECOND } from "../support/stack.ts";

const PLAIN = { ami: AMI, instance_type: "m5.large" };
const router = (fields: object = {}) => ({
  ...PLAIN,
  source_dest_check: false,
  metadata_options: { http_tokens: "required" },
  ...fields,
});
const SET = { check: false, tokens: "required" };
const CALLS = ["ModifyInstanceMetadataOptions", "ModifyInstanceAttribute"] as const;

const start = () => newStack({ kind: "instance" });
const instanceOf = (stack: Stack) => stack.running()[0]?.id ?? "";

function settings(stack: Stack) {
  const InstanceIds = stack.running().map(({ id }) => id);
  const { Reservations = [] } = stack.simulator.call("DescribeInstances", { InstanceIds });
  return Reservations.flatMap(({ Instances = [] }) => Instances).map(({ SourceDestCheck, MetadataOptions }) => ({
    check: SourceDestCheck,
    tokens: MetadataOptions?.HttpTokens,
    hops: MetadataOptions?.HttpPutResponseHopLimit,
    tags: MetadataOptions?.InstanceMetadataTags,
  }));
}

function setOutside(stack: Stack, Value: boolean, HttpTokens: "optional" | "required") {
  const InstanceId = instanceOf(stack);
  stack.simulator.call("ModifyInstanceAttribute", { InstanceId, SourceDestCheck: { Value } });
  stack.simulator.call("ModifyInstanceMetadataOptions", { InstanceId, HttpTokens });
}

async function scan(stack: Stack) {
  await stack.scan();
  await stack.idle();
  return condition(await stack.get("box"), "Drifted");
}

describe("a single instance's settings", () => {
  test("are made once it runs, edited in place, and given to the next instance", async () => {
    const stack = await start();
    stack.control.setTimings({ pendingMs: 20 * SECOND });
    const id = idOf(await stack.apply("box", router({ drift_policy: "report" })));
    await stack.idle();
    expect(settings(stack)).toMatchObject([SET]);

    const first = instanceOf(stack);
    const edit = { ...PLAIN, drift_policy: "report", metadata_options: { http_put_response_hop_limit: 2 } };
    expect((await stack.plan("box", edit)).action).toBe("update");
    expect(idOf(await stack.apply("box", edit))).toBe(id);
    expect([instanceOf(stack), settings(stack)]).toMatchObject([first, [{ check: true, tokens: "required", hops: 2 }]]);

    await stack.advance(2 * MINUTE);
    stack.control.interrupt(first);
    await stack.advance(MINUTE);
    expect(instanceOf(stack)).not.toBe(first);
    expect(settings(stack)).toMatchObject([{ tokens: "optional", hops: 2 }]);
    expect((await stack.reasons("box")).filter((reason) => /Drifted|Failed/.test(reason))).toEqual([]);
  });

  test("cost a quiet scan no call, and are healed until a rival has undone them five times", async () => {
    const stack = await start();
    await stack.apply("box", router());
    await stack.advance(2 * MINUTE);
    stack.simulator.resetCalls();
    await scan(stack);
    expect(
      stack.simulator.calls.map(({ action }) => action).filter((action) => /Instances$|Attribute|Modify/.test(action)),
    ).toEqual(["DescribeInstances", "DescribeInstances"]);

    for (let round = 0; round < 5; round++) {
      setOutside(stack, true, "optional");
      expect([(await scan(stack))?.status, settings(stack)]).toMatchObject(["False", [SET]]);
      await stack.advance(20 * SECOND);
    }
    setOutside(stack, true, "required");
    expect(await scan(stack)).toMatchObject({ status: "True", reason: "InstanceSettingsChanged" });
    expect(condition(await stack.get("box"), "Contested")?.message).toContain("ignore_changes: [source_dest_check");
  });

  test("that drift are left under report, also by an edit of another, and unnoticed if ignored", async () => {
    const stack = await start();
    const policy = { drift_policy: "report", ignore_changes: ["source_dest_check"] };
    await stack.apply("box", router(policy));
    await stack.idle();
    expect(settings(stack)).toMatchObject([SET]);
    setOutside(stack, true, "optional");
    await stack.apply(
      "box",
      router({ ...policy, metadata_options: { http_tokens: "required", http_put_response_hop_limit: 3 } }),
    );
    expect((await scan(stack))?.message).toMatch(
      /^metadata_options.http_tokens of i-\w+ is "optional" and should be "required".$/,
    );
    expect(settings(stack)).toMatchObject([{ check: true, tokens: "optional", hops: 3 }]);
  });

  test("follow an edit that is undone while reads are stale", async () => {
    const stack = await start();
    const hops = (limit: number) => ({
      ...PLAIN,
      drift_policy: "report",
      metadata_options: { http_put_response_hop_limit: limit },
    });
    await stack.apply("box", hops(2));
    await stack.advance(2 * MINUTE);
    stack.control.setTimings({ staleReadMs: 8 * SECOND });
    await stack.put("box", hops(3));
    await stack.until(() => stack.sent(CALLS[0]).length === 2);
    await stack.put("box", hops(2));
    await stack.advance(MINUTE);
    expect(settings(stack)).toMatchObject([{ hops: 2 }]);
    expect(await stack.reasons("box")).not.toContain("Drifted");
  });

  test("are made after a crash between the launch and the calls", async () => {
    const stack = await start();
    stack.dropEvents();
    stack.dropExecutionEvents();
    const undo = stack.aroundInvocation(async (invocation, run) => {
      if (invocation.function !== "tag-instances") return run();
      stack.executions.at(-1)?.abort();
      throw new Error("Killed");
    });
    await stack.put("box", router({ drift_policy: "report" }));
    await stack.advance(2 * MINUTE);
    expect(settings(stack)).toMatchObject([{ check: true }]);
    undo();
    stack.control.addFault({ action: CALLS, lostReply: true, count: 1 });
    expect([(await scan(stack))?.status, settings(stack)]).toMatchObject(["False", [SET]]);
  });

  test("that EC2 refuses are reported and tried again, and keep a successor from taking over", async () => {
    const stack = await start();
    const deny = () => stack.control.addFault({ action: CALLS[1], code: "UnauthorizedOperation" });
    const allow = deny();
    await stack.apply("box", router());
    expect(await scan(stack)).toMatchObject({
      reason: "InstanceSettingsNotSet",
      message: expect.stringContaining("Unauthorized"),
    });
    expect(settings(stack)).toMatchObject([{ check: true, tokens: "required" }]);
    allow();
    await stack.advance(15 * MINUTE);
    expect([(await scan(stack))?.status, settings(stack)]).toMatchObject(["False", [SET]]);

    const [old, allowAgain] = [instanceOf(stack), deny()];
    const { status } = await stack.apply("box", router({ ami: OTHER_AMI, timeouts: { create: "1m" } }));
    expect([status.phase, status.failure?.message]).toEqual(["failed", expect.stringContaining("source_dest_check")]);
    expect(stack.running().map(({ id }) => id)).toEqual([old]);
    allowAgain();
    stack.simulator.resetCalls();
    await stack.apply("box", router({ ami: OTHER_AMI }));
    expect(stack.writes().filter((action) => /Attribute|Cancel/.test(action))).toEqual([
      CALLS[1],
      "CancelSpotInstanceRequests",
    ]);
  });

  test("change in one edit with a tag that they ban, in either direction", async () => {
    const stack = await start();
    const spaced = { ...PLAIN, tags: { "Patch Group": "a" }, metadata_options: { instance_metadata_tags: "disabled" } };
    await stack.apply("box", spaced);
    await stack.apply("box", { ...PLAIN, metadata_options: { instance_metadata_tags: "enabled" } });
    expect([settings(stack), stack.running()[0]?.tags]).toMatchObject([[{ tags: "enabled" }], {}]);
    await stack.apply("box", spaced);
    expect(stack.running()[0]?.tags).toEqual(spaced.tags);
    expect(await stack.reasons("box")).not.toContain("Failed");
  });

  test("are imported, and left alone by a spec that does not name them", async () => {
    const stack = await start();
    const LaunchSpecification = { ImageId: AMI, InstanceType: "m5.large" as const };
    const { SpotInstanceRequests: [request] = [] } = stack.simulator.call("RequestSpotInstances", {
      Type: "persistent",
      LaunchSpecification,
    });
    await stack.advance(5 * SECOND);
    setOutside(stack, false, "required");
    stack.simulator.resetCalls();
    await stack.api("POST", "/instances/box/import", { id: request?.SpotInstanceRequestId });
    expect((await stack.settle("box")).spec).toMatchObject(router());

    const spelt = router({ metadata_options: { http_tokens: "required", http_endpoint: "enabled" } });
    expect((await stack.plan("box", spelt)).changes).toEqual([]);
    expect((await stack.plan("box", router({ source_dest_check: true }))).changes).toMatchObject([
      { from: false, to: true },
    ]);
    expect(await stack.plan("box", PLAIN)).toMatchObject({
      changes: [],
      notes: expect.arrayContaining([expect.stringMatching(/next will not get them: .*source_dest_check/)]),
    });
    await stack.apply("box", PLAIN);
    await scan(stack);
    expect([settings(stack), stack.writes().filter((action) => action.startsWith("Modify"))]).toMatchObject([
      [SET],
      [],
    ]);
  });
});
