import { describe, expect, test } from "vitest";
import {
  AMI,
  cancelOutside,
  condition,
  fleet,
  idOf,
  newStack,
  OTHER_AMI,
  resizeOutside,
  type Stack,
} from "../support/fleets.ts";
import { patched, serving, web } from "../support/rollouts.ts";
import { MINUTE, SECOND } from "../support/stack.ts";

const scanning = (options: object = {}) => newStack({ scanIntervalSeconds: 60, ...options });
const explain = async (stack: Stack, path = "/fleets/web") => (await stack.api("GET", `${path}/explain`)).body;
const alerts = (stack: Stack) =>
  stack.publishedEvents
    .filter((event) => event["detail-type"] === "Spotkeeper NeedsAttention")
    .map(({ detail }) => detail);

/** The first cause, once `get`, `list` and `explain` have been seen to agree on it. */
async function leadCause(stack: Stack, kind = "fleet") {
  const { verdict } = (await stack.get("web")).status;
  const listed = (await stack.api("GET", `/${kind}s`)).body.items[0].status.verdict;
  const { causes } = await explain(stack, `/${kind}s/web`);
  expect([listed, causes[0]]).toEqual([verdict, verdict?.cause]);
  expect(verdict?.level).toBe("attention");
  return { ...causes[0], label: verdict?.label };
}

function interruptAll(stack: Stack) {
  for (const { id } of stack.running()) stack.control.interrupt(id);
}

test("a fleet that is well has no cause, and explaining it writes nothing", async () => {
  const stack = await serving(web());
  const before = await stack.table.items();
  expect(await explain(stack)).toMatchObject({
    summary: "It is active, with 10 of 10 units. Nothing is wrong.",
    causes: [],
    unchecked: [],
  });
  expect(await stack.table.items()).toEqual(before);
  expect((await stack.get("web")).status).toMatchObject({
    verdict: { level: "ok", label: "active", cause: null },
    waiting: null,
    differences: [],
    stale: false,
  });
});

describe("a shortfall", () => {
  const M5 = [{ instance_type: "m5.large" }];
  const obstacles: [string, object, (stack: Stack) => unknown, object][] = [
    [
      "an empty pool",
      {},
      ({ control }) => control.emptyPools(),
      { reason: "NoSpotCapacity", pools: M5, ec2_says: [expect.stringContaining("no Spot capacity")] },
    ],
    [
      "an empty pool that EC2 is silent about",
      {},
      ({ control }) => [control.setBehaviour({ shortageShowsAs: "pending" }), control.emptyPools()],
      { reason: "NoSpotCapacity", pools: M5, message: expect.stringContaining("EC2 names no error") },
    ],
    [
      "a price",
      { spot_price: "0.05" },
      ({ control }) => control.setPrice("m5.large", 0.5),
      { reason: "PriceTooLow", pools: M5 },
    ],
    [
      "a price that EC2 calls a bad configuration",
      { spot_price: "0.05" },
      ({ control }) => [control.setBehaviour({ lowPriceShowsAs: "error" }), control.setPrice("m5.large", 0.5)],
      { reason: "PriceTooLow" },
    ],
    [
      "a quota",
      {},
      ({ control }) => control.setQuotas({ spotVcpus: 2 }),
      { reason: "QuotaReached", ec2_says: ["Max spot instance count exceeded"] },
    ],
    [
      "a budget",
      { spot_max_total_price: "0.25" },
      ({ control }) => control.setPrice("m5.large", 0.2),
      { reason: "BudgetReached", message: expect.stringContaining("spot_max_total_price buys 1 of 2") },
    ],
    [
      "a lost image",
      {},
      ({ control }) => control.registerImage(AMI, { missing: true }),
      { reason: "LaunchFailing", pools: M5 },
    ],
  ];

  test.each(obstacles)("from %s is told as that, alerts once, and passes", async (_, fields, arrange, cause) => {
    const stack = await scanning();
    stack.control.setPrice("m5.large", 0.04);
    await stack.apply("web", fleet(fields));
    const first = stack.running();
    arrange(stack);
    for (const { id } of first.filter((one) =>
      stack.simulator.instances().some((now) => now.id === one.id && !now.noticed && now.state === "running"),
    ))
      stack.control.interrupt(id);
    await stack.advance(6 * MINUTE);
    expect(await leadCause(stack)).toMatchObject({ ...cause, label: "short" });
    await stack.advance(20 * MINUTE);
    const { reason, fix } = await leadCause(stack);
    expect(alerts(stack)).toMatchObject([{ name: "web", reason, text: expect.stringContaining(fix) }]);

    stack.control.reset();
    stack.control.setPrice("m5.large", 0.04);
    await stack.advance(4 * MINUTE);
    expect([(await explain(stack)).causes, (await stack.get("web")).status.verdict?.level]).toEqual([[], "ok"]);
  });

  test.each(obstacles.slice(0, 5))("from %s is why a replacement has failed", async (_, fields, arrange, cause) => {
    const stack = await scanning();
    await stack.apply("web", fleet());
    arrange(stack);
    await stack.apply("web", fleet({ ...fields, timeouts: { create: "3m" } }, { ami: OTHER_AMI }));
    expect(await leadCause(stack)).toMatchObject({
      ...cause,
      label: "failed",
      message: expect.stringContaining("Generation 2 failed"),
    });
  });

  test.each(["error", "pending"] as const)(
    "has a cause for each pool, where an empty one shows as %s",
    async (shortageShowsAs) => {
      const stack = await scanning();
      stack.control.setBehaviour({ shortageShowsAs });
      stack.control.setPrice("r5.large", 0.5);
      stack.control.setPrice("c5.large", 0.04);
      stack.control.emptyPools({ instanceType: "c5.large" });
      await stack.apply(
        "web",
        fleet({ spot_price: "0.05" }, { instance_type: undefined, instance_types: ["c5.large", "r5.large"] }),
      );
      await stack.advance(4 * MINUTE);
      expect((await explain(stack)).causes).toMatchObject([
        { reason: "PriceTooLow", pools: [{ instance_type: "r5.large" }] },
        { reason: "NoSpotCapacity", pools: [{ instance_type: "c5.large" }] },
      ]);
    },
  );

  test("is not put down to an error that is over", async () => {
    const stack = await scanning();
    stack.control.emptyPools();
    stack.control.failFleets({});
    await stack.apply("web", fleet());
    await stack.advance(MINUTE);
    stack.control.clearFleetErrors();
    await stack.advance(3 * MINUTE);
    expect((await explain(stack)).causes).toMatchObject([{ reason: "NoSpotCapacity" }]);
  });

  test("shows while a failed edit waits for its retry", async () => {
    const stack = await scanning();
    await stack.apply("web", fleet());
    stack.control.emptyPools();
    await stack.apply("web", fleet({ timeouts: { create: "10s" } }, { ami: OTHER_AMI }));
    expect((await leadCause(stack)).message).toContain("It is tried again at");
    interruptAll(stack);
    await stack.advance(25 * SECOND);
    expect((await stack.get("web")).status).toMatchObject({ capacity: { running: 0 }, instances: { billed: 0 } });
  });

  test("an earlier shortage's cause is not given for a later one", async () => {
    const stack = await scanning();
    stack.control.setBehaviour({ shortageShowsAs: "pending" });
    stack.control.setQuotas({ spotVcpus: 2 });
    await stack.apply("web", fleet());
    await stack.advance(2 * MINUTE);
    expect((await leadCause(stack)).reason).toBe("QuotaReached");
    stack.control.setQuotas({ spotVcpus: 100 });
    await stack.advance(2 * MINUTE);
    stack.control.emptyPools();
    interruptAll(stack);
    await stack.advance(6 * MINUTE);
    expect((await leadCause(stack)).reason).toBe("NoSpotCapacity");
  });

  test("whose history cannot be read is not guessed at", async () => {
    const stack = await scanning();
    stack.control.setBehaviour({ shortageShowsAs: "pending" });
    stack.control.addFault({ action: "DescribeSpotFleetRequestHistory", code: "UnauthorizedOperation" });
    stack.control.emptyPools();
    await stack.apply("web", fleet());
    await stack.advance(4 * MINUTE);
    expect(await leadCause(stack)).toMatchObject({
      reason: "Unknown",
      message: expect.stringContaining("cannot tell"),
    });
    expect((await explain(stack)).unchecked).toMatchObject([{ reason: "UnauthorizedOperation" }]);
  });

  test("that On-Demand capacity covers for is still told", async () => {
    const stack = await scanning();
    const owned = {
      launch_specification: undefined,
      launch_template_config: [{ launch_template: { ami: AMI, instance_type: "m5.large" } }],
    };
    await stack.apply("web", fleet({ ...owned, on_demand_fallback: { after: "1m", max_capacity: 2 } }));
    stack.control.emptyPools();
    interruptAll(stack);
    await stack.advance(8 * MINUTE);
    expect(await leadCause(stack)).toMatchObject({ reason: "NoSpotCapacity", label: "covered" });
    expect((await stack.get("web")).status.differences).toMatchObject([{ kind: "temporary" }, { kind: "temporary" }]);
  });

  test("a stopped instance is not active", async () => {
    const stack = await scanning({ kind: "instance" });
    await stack.apply("web", { ami: AMI, instance_type: "m5.large", instance_interruption_behavior: "stop" });
    stack.control.emptyPools();
    interruptAll(stack);
    await stack.advance(5 * MINUTE);
    expect(await leadCause(stack, "instance")).toMatchObject({
      reason: "NoSpotCapacity",
      label: "stopped",
      fix: expect.not.stringContaining("on_demand_fallback"),
    });
    expect((await stack.get("web")).status.instances).toMatchObject({ billed: 0, stopped: 1 });
  });
});

describe("health", () => {
  test("a first fleet that its load balancer does not take is not ready, until it does", async () => {
    const stack = await scanning();
    stack.control.setTargetHealth("unhealthy");
    const created = await stack.apply("web", web());
    expect([created.status.phase, condition(created, "Ready")?.status]).toEqual(["active", "False"]);
    await stack.advance(25 * MINUTE);
    expect(await leadCause(stack)).toMatchObject({
      reason: "Unhealthy",
      label: "unhealthy",
      message: expect.stringContaining("10 of 10"),
    });
    expect(alerts(stack)).toMatchObject([{ reason: "Unhealthy" }]);

    stack.control.setTargetHealth(null);
    await stack.advance(7 * MINUTE);
    const well = await stack.get("web");
    expect([well.status.verdict?.level, condition(well, "Ready")?.status]).toEqual(["ok", "True"]);
    const asked = stack.sent("DescribeTargetHealth").length;
    await stack.advance(10 * MINUTE);
    expect(stack.sent("DescribeTargetHealth")).toHaveLength(asked);
  });

  test("one that is only starting needs nobody", async () => {
    const stack = await scanning();
    stack.control.setTimings({ bootMs: 20 * SECOND, targetHealthyMs: 20 * SECOND });
    await stack.apply("web", web());
    for (const _ of ["booting", "in its first health checks"]) {
      expect(await explain(stack)).toMatchObject({ verdict: { level: "busy", label: "starting" }, causes: [] });
      await stack.advance(30 * SECOND);
    }
    expect((await stack.get("web")).status.verdict).toMatchObject({ level: "ok" });
  });

  test.each([
    { lost: 10, label: "starting", says: "It has 10 instances still starting." },
    { lost: 1, label: "active", says: "It has 1 instance still starting." },
  ])("the replacements for $lost of 10 instances are not passed off as serving", async ({ lost, label, says }) => {
    const stack = await serving(web());
    stack.control.setTimings({ interruptionNoticeMs: 5 * SECOND, bootMs: 3 * MINUTE });
    for (const id of stack.first.slice(0, lost)) stack.control.interrupt(id);
    await stack.advance(MINUTE);
    expect(await explain(stack)).toMatchObject({ verdict: { label }, summary: expect.stringContaining(says) });
  });

  test("an instance that fails later is found on request", async () => {
    const stack = await serving(web());
    stack.control.setTargetHealth("unhealthy", stack.first[0]);
    expect(await explain(stack)).toMatchObject({
      verdict: { level: "attention", label: "unhealthy" },
      causes: [
        { reason: "Unhealthy", message: expect.stringContaining("1 of 10"), pools: [{ instance_type: "m5.large" }] },
      ],
    });
  });

  test.each([
    ["health-checks", "Unhealthy"],
    ["launch", "LaunchFailing"],
  ] as const)("an image that fails %s is why a rollout went back", async (fails, reason) => {
    const stack = await serving(web());
    stack.control.registerImage(OTHER_AMI, { fails });
    await stack.apply("web", patched({ timeouts: { create: "2m" } }));
    expect(await leadCause(stack)).toMatchObject({ reason, label: "failed" });
    expect(alerts(stack)).toMatchObject([{ reason, generation: 2 }]);
    expect((await stack.get("web")).status.differences).toMatchObject([
      { kind: "edit", desired: OTHER_AMI, observed: AMI },
    ]);
  });
});

describe("the age of the figures", () => {
  test("follows the scan, which writes nothing for the fleet", async () => {
    const stack = await scanning();
    await stack.apply("web", fleet());
    await stack.advance(30 * MINUTE);
    const { observed_at, stale } = (await stack.get("web")).status;
    expect([Date.now() - Date.parse(observed_at ?? "") <= MINUTE, stale]).toEqual([true, false]);
  });

  test.each(["RequestLimitExceeded", "UnauthorizedOperation"])("stops while describes give %s", async (code) => {
    const stack = await scanning();
    const id = idOf(await stack.apply("web", fleet()));
    await stack.advance(5 * MINUTE);
    const lastGood = Date.now();
    stack.control.addFault({ action: "DescribeSpotFleetRequests", code });
    cancelOutside(stack, id);
    await stack.advance(100 * SECOND);
    const { observed_at, stale, verdict } = (await stack.get("web")).status;
    expect([stale, verdict?.label, verdict?.cause?.reason]).toEqual([true, "stale", "NotObserved"]);
    expect(lastGood - Date.parse(observed_at ?? "")).toSatisfy((ms: number) => ms >= 0 && ms <= MINUTE);

    stack.control.clearFaults();
    await stack.advance(6 * MINUTE);
    expect((await stack.get("web")).status).toMatchObject({ stale: false, verdict: { level: "ok" } });
  });

  test("is too great once the scan has stayed away", async () => {
    const stack = await newStack();
    await stack.apply("web", fleet());
    await stack.advance(11 * MINUTE);
    expect((await stack.get("web")).status.stale).toBe(true);
    await stack.scan();
    expect((await stack.get("web")).status.stale).toBe(false);
  });
});

describe("differences", () => {
  const REPORT = { drift_policy: "report" };
  const tagInstance = (stack: Stack) =>
    stack.simulator.call("CreateTags", {
      Resources: [stack.running()[0]?.id ?? ""],
      Tags: [{ Key: "role", Value: "db" }],
    });
  const changes: [string, object, (stack: Stack, id: string) => unknown, object][] = [
    [
      "a resize",
      REPORT,
      (stack, id) => resizeOutside(stack, id, 1),
      { path: "target_capacity", desired: 2, observed: 1, kind: "drift" },
    ],
    ["a cancel", REPORT, cancelOutside, { path: "fleet", desired: "running", observed: "cancelled", kind: "drift" }],
    ["an instance's tag", REPORT, tagInstance, { path: "instance tags", kind: "drift" }],
    [
      "a resize by its owner",
      { ignore_changes: ["target_capacity"] },
      (stack, id) => resizeOutside(stack, id, 5),
      { observed: 5, kind: "ignored" },
    ],
    [
      "an override",
      {},
      (stack) => stack.api("POST", "/fleets/web/scale", { target_capacity: 3 }),
      { desired: 2, observed: 3, kind: "temporary" },
    ],
    [
      "an edit that waits",
      {},
      async (stack) => [
        await stack.api("POST", "/fleets/web/pause"),
        await stack.put("web", fleet({ spot_price: "0.07" }, { tags: { role: "web" } })),
      ],
      { path: "spot_price", desired: "0.07", observed: null, kind: "edit" },
    ],
  ];

  test.each(changes)("%s has its row", async (_, fields, change, row) => {
    const stack = await scanning();
    await change(stack, idOf(await stack.apply("web", fleet(fields, { tags: { role: "web" } }))));
    await stack.advance(5 * MINUTE);
    expect((await stack.get("web")).status.differences).toMatchObject([row]);
  });
});

test("the status says what each wait of a rollout and of a delete is for", async () => {
  const stack = await serving(web({ draining_timeout: "1m" }));
  stack.control.setTimings({ launchMs: 10 * SECOND, terminateMs: 10 * SECOND });
  async function waitsUntil(
    isOver: (answer: { status: number; body: { status: { verdict: { level: string } } } }) => boolean,
  ) {
    const waits = new Set<string>();
    for (
      let answer = await stack.api("GET", "/fleets/web");
      !isOver(answer);
      answer = await stack.api("GET", "/fleets/web")
    ) {
      if (answer.body.status.waiting) waits.add(answer.body.status.waiting.for);
      await stack.advance(2 * SECOND);
    }
    return [...waits];
  }
  await stack.put("web", patched({ draining_timeout: "1m" }));
  expect(await waitsUntil(({ body }) => body.status.verdict.level !== "busy")).toEqual(["capacity", "health", "drain"]);
  await stack.api("DELETE", "/fleets/web");
  expect(await waitsUntil(({ status }) => status === 404)).toEqual(expect.arrayContaining(["drain", "cancel"]));
});

describe("a delete's plan", () => {
  const plan = async (stack: Stack) => (await stack.api("GET", "/fleets/web/delete-plan")).body;

  test.each([
    ["a pause", (stack: Stack) => stack.api("POST", "/fleets/web/pause")],
    ["the stack's pause", (stack: Stack) => stack.api("POST", "/pause", {})],
    ["an edit", (stack: Stack) => stack.apply("web", fleet({ target_capacity: 3 }))],
  ])("no longer holds after %s", async (_, change) => {
    const stack = await newStack();
    await stack.apply("web", fleet());
    const { etag } = await plan(stack);
    await change(stack);
    expect((await stack.api("DELETE", "/fleets/web", undefined, { "if-match": etag })).status).toBe(412);
    expect((await stack.api("DELETE", "/fleets/web", undefined, { "if-match": (await plan(stack)).etag })).status).toBe(
      202,
    );
  });

  test("a pause does not hide a delete", async () => {
    const stack = await newStack();
    await stack.apply("web", fleet());
    await stack.api("POST", "/fleets/web/pause");
    await stack.api("DELETE", "/fleets/web");
    expect(await leadCause(stack)).toMatchObject({
      label: "deleting",
      fix: expect.stringContaining("carries out the delete"),
    });
  });

  test("falls back on the last read, and says so, while EC2 cannot be read", async () => {
    const stack = await newStack();
    await stack.apply("web", fleet());
    stack.control.addFault({ action: "DescribeInstances", code: "UnauthorizedOperation" });
    expect(await plan(stack)).toMatchObject({
      ends: { count: 2 },
      notes: [expect.stringContaining("could not be read")],
    });
    await stack.remove("web");
    expect(stack.running()).toEqual([]);
  });
});
