import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { Spotkeeper } from "../../src/client/index.ts";
import { outcomeOf, pollDelayMs } from "../../src/client/waiting.ts";
import { startLocalStack } from "../../src/local/index.ts";
import { cli } from "../cli/cli.ts";
import { workspace } from "../files/workspace.ts";
import { fleet, OTHER_AMI } from "../support/fleets.ts";
import { mockServer, problem, resource } from "./mock-server.ts";

const pending = resource({ phase: "pending", observed_generation: 1 });
const deleting = resource({ phase: "deleting", observed_generation: 1 });

test.each([
  ["it is still being made", pending, pending, undefined],
  ["it is active", pending, resource(), "active"],
  ["it has ended", pending, resource({ phase: "ended" }), "ended"],
  ["it failed", pending, resource({ phase: "failed" }), "failed"],
  ["it is paused with work left", pending, resource({ ...pending.status, paused: true }), "paused"],
  ["it is paused with none left", pending, resource({ paused: true }), "active"],
  ["a newer submission came", pending, resource({}, { generation: 3 }), "superseded"],
  ["its name was used again", pending, resource({}, { generation: 1 }), "deleted"],
  ["it is gone", deleting, null, "deleted"],
])("the outcome is right when %s", (_, submitted, current, outcome) => {
  expect(outcomeOf(submitted, current)).toBe(outcome);
});

test("polling starts quick and backs off with time or a slow API", () => {
  expect([0, 5000, 60_000, 3_600_000].map((elapsed) => pollDelayMs(elapsed, 10))).toEqual([150, 150, 1200, 5000]);
  expect(pollDelayMs(0, 400)).toBe(800);
});

test("many resources are followed through the list, and one that the list lacks is read directly", async () => {
  const all = Array.from({ length: 20 }, (_, index) => resource({}, { name: `web-${index}` }));
  const { url, seen } = await mockServer(({ url }) => ({
    body: url.includes("?") ? { items: all.slice(1), next: null } : all[0],
  }));
  const settlements = await new Spotkeeper({ endpoint: url }).waitUntilAllSettled(all);
  expect(settlements.map(({ outcome, resource }) => [outcome, resource?.name])).toEqual(
    all.map(({ name }) => ["active", name]),
  );
  expect(seen.map((each) => each.url)).toEqual(["/fleets?limit=1000", "/fleets/web-0"]);
});

test("a wait outlasts an outage but not a refusal", async () => {
  const replies = ["drop", problem(503), { body: resource() }, problem(403)] as const;
  const { url } = await mockServer((_, index) => replies[index] ?? "drop");
  const client = new Spotkeeper({ endpoint: url, retry: { attempts: 1 } });
  expect((await client.waitUntilSettled(pending)).outcome).toBe("active");
  await expect(client.waitUntilSettled(pending)).rejects.toMatchObject({ status: 403 });
});

test("a wait can time out or be aborted", async () => {
  const client = new Spotkeeper({ endpoint: (await mockServer(() => ({ body: pending }))).url });
  expect(await client.waitUntilSettled(pending, { timeoutMs: 1 })).toEqual({ outcome: "timeout", resource: pending });
  await expect(client.waitUntilSettled(pending, { signal: AbortSignal.abort() })).rejects.toThrow("aborted");
});

describe("`spotkeeper delete`, waiting on a stack,", () => {
  async function start() {
    const timings = { activationMs: 0, launchMs: 0, modifyMs: 0, terminateMs: 300 };
    const stack = await startLocalStack({ port: 0, ec2Port: 0, scanIntervalSeconds: 0, simulator: { timings } });
    onTestFinished(stack.close);
    const spotkeeper = (...argv: string[]) => cli(argv, { env: { SPOTKEEPER_ENDPOINT: stack.url } });
    return {
      simulator: stack.simulator,
      apply: (spec: object) =>
        spotkeeper("apply", join(workspace({ "web.json": JSON.stringify({ name: "web", spec }) }), "web.json")),
      remove: () => spotkeeper("delete", "web", "--timeout", "15"),
    };
  }

  test("exits with 0 after a replacement that failed", async () => {
    const { simulator, apply, remove } = await start();
    expect((await apply(fleet())).code).toBe(0);
    simulator.control.addFault({ action: "RequestSpotFleet", code: "InvalidSpotFleetRequestConfig" });
    expect((await apply(fleet({}, { ami: OTHER_AMI }))).stdout).toContain("fleet/web: failed");
    expect(await remove()).toMatchObject({ code: 0, stdout: expect.stringContaining("fleet/web: deleted") });
    expect(simulator.fleets()).toMatchObject([{ state: "cancelled" }]);
  });

  test("exits with 1, and gives EC2's words, when cancels are denied until timeouts.delete", async () => {
    const { simulator, apply, remove } = await start();
    expect((await apply(fleet({ timeouts: { delete: "2s" } }))).code).toBe(0);
    const message = "A policy forbids this call.";
    simulator.control.addFault({ action: "CancelSpotFleetRequests", code: "UnauthorizedOperation", message });
    const { code, stdout } = await remove();
    expect(stdout).toContain("fleet/web: failed");
    expect(stdout).toContain(message);
    expect([code, simulator.fleets()[0]?.state]).toEqual([1, "active"]);
  });
});
