import { expect, test } from "vitest";
import { HOUR, ROLE, START, start } from "./harness.ts";

test.each([
  { rule: { code: "Unavailable" }, error: { name: "Unavailable", $metadata: { httpStatusCode: 503 } }, fleets: 0 },
  { rule: { when: "after" }, error: { name: "InternalError", $metadata: { httpStatusCode: 500 } }, fleets: 1 },
  { rule: { lostReply: true }, error: { code: "ECONNRESET" }, fleets: 1 },
] as const)(
  "the fault $rule leaves $fleets fleets and fires only as often as asked",
  async ({ rule, error, fleets }) => {
    const { request, control, simulator, ec2 } = await start();
    control.addFault({ action: "RequestSpotFleet", count: 1, ...rule });
    await ec2.describeSpotFleetRequests();
    await expect(request()).rejects.toMatchObject(error);
    expect(simulator.fleets()).toHaveLength(fleets);
    await request();
  },
);

test("one call in three is throttled, and the log shows which", async () => {
  const { ec2, control, simulator } = await start({ callLogLimit: 4 });
  control.addFault({ code: "RequestLimitExceeded", every: 3 });
  await Promise.allSettled(Array.from({ length: 9 }, () => ec2.describeSpotFleetRequests({ MaxResults: 5 })));
  expect(simulator.calls.map(({ outcome }) => outcome)).toEqual([
    "RequestLimitExceeded",
    "ok",
    "ok",
    "RequestLimitExceeded",
  ]);
  expect(simulator.calls[1]).toEqual({
    action: "DescribeSpotFleetRequests",
    input: { MaxResults: 5 },
    time: START,
    outcome: "ok",
  });
  expect(simulator.counts).toEqual({ DescribeSpotFleetRequests: 9 });
});

test("rate limits allow fifty fleet describes at once, then three a second, apart from other actions", async () => {
  const { ec2, pass, request } = await start({ rateLimits: true });
  const allowed = async (tries: number) =>
    (await Promise.allSettled(Array.from({ length: tries }, () => ec2.describeSpotFleetRequests()))).filter(
      ({ status }) => status === "fulfilled",
    ).length;
  expect(await allowed(55)).toBe(50);
  await request();
  pass(2000);
  expect(await allowed(10)).toBe(6);
});

test("a role is refused until it has propagated", async () => {
  const { request, pass, control } = await start();
  control.delayRole(40_000, { roleArn: ROLE });
  await request({ IamFleetRole: `${ROLE}-other` });
  pass(39_999);
  await expect(request()).rejects.toThrow("Parameter: SpotFleetRequestConfig.IamFleetRole is invalid.");
  pass(1);
  await request();
});

test("a new fleet is unknown to reads and writes for a while, though it exists", async () => {
  const { request, describe, cancel, pass, ec2, simulator } = await start({ timings: { visibilityLagMs: 5000 } });
  const id = await request();
  pass(4999);
  await expect(describe(id)).rejects.toMatchObject({ name: "InvalidSpotFleetRequestId.NotFound" });
  expect((await ec2.describeSpotFleetRequests()).SpotFleetRequestConfigs).toEqual([]);
  expect((await cancel(id)).UnsuccessfulFleetRequests?.[0]?.Error?.Code).toBe("fleetRequestIdDoesNotExist");
  expect(simulator.fleet(id)?.state).toBe("active");
  pass(1);
  expect(await describe(id)).toMatchObject({ state: "active" });
});

test("stale reads replay a fleet's past in order", async () => {
  const { launch, describe, cancel, pass, control, simulator } = await start();
  const id = await launch();
  pass(HOUR);
  control.setTimings({ staleReadMs: 3000 });
  await cancel(id);
  const seen = [];
  for (let second = 1; second <= 4; second++) {
    pass(1000);
    expect(simulator.fleet(id)?.state).toBe("cancelled");
    seen.push((await describe(id)).state);
  }
  expect(seen).toEqual(["active", "active", "cancelled_terminating", "cancelled"]);
});

test("a fleet marked failed loses its instances, and one past the Spot quota reports an error", async () => {
  const { launch, describe, pass, control, history } = await start({ quotas: { spotInstances: 3 } });
  const [first, second] = [await launch(), await launch()];
  expect(await describe(second)).toMatchObject({ activity: "error", FulfilledCapacity: 1 });
  expect((await history(second)).join()).toContain("spotInstanceCountLimitExceeded");
  control.markFailed(first);
  pass(60_000);
  expect(await describe(first)).toMatchObject({ state: "failed", FulfilledCapacity: 0 });
  expect(await describe(second)).toMatchObject({ activity: "fulfilled" });
});
