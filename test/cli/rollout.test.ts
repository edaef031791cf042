import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import type { Resource, Rollout } from "../../src/api/model.ts";
import { MAX_POLLED_SINGLY } from "../../src/client/waiting.ts";
import { startLocalStack } from "../../src/local/index.ts";
import { mockServer, problem, resource } from "../client/mock-server.ts";
import { fleetYaml, workspace } from "../files/workspace.ts";
import { OTHER_AMI } from "../support/fleets.ts";
import { patched, web } from "../support/rollouts.ts";
import { DAY } from "../support/stack.ts";
import { cli } from "./cli.ts";

const HALFWAY: Rollout = {
  wanted: 10,
  floor: 9,
  old: 6,
  new: 5,
  ready: 9.5,
  draining: 1,
  going_back: false,
  waiting_for: null,
};
const PLAN = { action: "none", changes: [], notes: [], cost: { from: { hourly_usd: 0 }, to: { hourly_usd: 0 } } };

const rolling = (change: Partial<Rollout> = {}, rest: Partial<Resource> = {}) =>
  resource({ phase: "replacing", observed_generation: 1, rollout: { ...HALFWAY, ...change } }, rest);
const progressIn = (stderr: string) => stderr.match(/(Rollout|Going back): .*/g) ?? [];

/** Applies one fleet, whose status is then each of `reads` in turn. */
async function applyThrough(reads: Resource[], onRead?: () => void) {
  const { url } = await mockServer(({ method, url }) => {
    if (method !== "GET") return method === "POST" ? { body: PLAN } : { status: 202, body: rolling() };
    if (url.includes("/events")) return problem(404);
    onRead?.();
    return { body: reads.shift() };
  });
  return cli(["apply", "-", "--json", "--endpoint", url], { stdin: fleetYaml() });
}

async function show(argv: string[], body: object) {
  return (await cli([...argv, "--endpoint", (await mockServer(() => ({ body }))).url])).stdout;
}

test("apply shows each change of a rollout once, on stderr", async () => {
  const waiting = rolling({ waiting_for: "1 of 5 instances are pending." });
  const { code, json, stderr } = await applyThrough([waiting, waiting, rolling({ draining: 2 }), resource()]);
  expect(progressIn(stderr)).toEqual([
    "Rollout: old 6, new 5, ready 9.5 of 10, draining 1; waiting: 1 of 5 instances are pending.",
    "Rollout: old 6, new 5, ready 9.5 of 10, draining 2",
  ]);
  expect([code, json()]).toMatchObject([0, [{ outcome: "active" }]]);
});

test("apply says so when it has failed and the way back is not over", async () => {
  const failure = { generation: 2, reason: "AlarmFiring", message: "It is in ALARM.", retry_at: null };
  const failed = resource({ phase: "failed", failure, rollout: { ...HALFWAY, going_back: true } });
  const { code, json, stderr } = await applyThrough([failed]);
  expect(progressIn(stderr)).toEqual([
    "Going back: old 6 (the failed edit), new 5 (the earlier settings), ready 9.5 of 10, draining 1",
  ]);
  expect([code, json()]).toMatchObject([
    1,
    [{ outcome: "failed", message: expect.stringContaining("Still going back") }],
  ]);
});

test("apply follows a rollout for as long as it takes", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const { code, stderr } = await applyThrough([rolling(), resource()], () => vi.setSystemTime(Date.now() + 30 * DAY));
  expect([code, stderr]).toEqual([0, expect.stringContaining("2592000.0s")]);
});

test("rollouts show too when so many resources are applied that the list is followed", async () => {
  const names = Array.from({ length: MAX_POLLED_SINGLY + 1 }, (_, index) => `web-${index}`);
  const lists = [names.map((name, old) => rolling({ old }, { name })), names.map((name) => resource({}, { name }))];
  const { url } = await mockServer(({ method, url }) => {
    if (method === "GET") return { body: { items: lists.shift(), next: null } };
    if (url === "/specs/plan") return problem(404);
    return method === "POST" ? { body: PLAN } : { status: 202, body: rolling({}, { name: url.split("/").at(-1) }) };
  });
  const stdin = names.map((name) => fleetYaml({ name })).join("\n---\n");
  const { code, stderr } = await cli(["apply", "-", "--endpoint", url], { stdin });
  expect([code, progressIn(stderr).length]).toEqual([0, names.length]);
  expect(stderr).toContain("fleet/web-3  Rollout: old 3,");
});

test("get shows a rollout, and a load balancer's words stay text", async () => {
  expect(await show(["get", "web"], rolling({ waiting_for: "a\x1b[2J\nb" }))).toContain(String.raw`
Rollout
  old       6
  new       5
  ready     9.5 of 10 (at least 9 must stay ready)
  draining  1
  waiting   a\u001b[2J\nb
`);
  expect(await show(["get", "web"], rolling({ going_back: true }))).toMatch(/Going back\n +old +6 \(the failed edit\)/);
});

test.each([null, undefined])("get has no such section when the API's rollout is %s", async (rollout) => {
  expect(await show(["get", "web"], resource({ rollout }))).not.toMatch(/Rollout|draining/);
});

test("list flags a rollout, and one that is going back", async () => {
  const items = [rolling({}, { name: "a" }), rolling({ going_back: true }, { name: "b" }), resource()];
  const listed = await show(["list", "--kind", "fleet"], { items, next: null, orphans: [] });
  expect(listed).toMatch(/\na .* Rollout\nb .* GoingBack\nweb .*sfr-1\n/);
});

test("on a stack, a bad image shows what its batch waits for, and then the way back", async () => {
  const timings = { activationMs: 0, launchMs: 0, modifyMs: 0, targetHealthyMs: 0, targetDrainMs: 2000 };
  const stack = await startLocalStack({ port: 0, ec2Port: 0, scanIntervalSeconds: 0, simulator: { timings } });
  onTestFinished(stack.close);
  const apply = (spec: object) => {
    const file = join(workspace({ "web.json": JSON.stringify({ name: "web", spec }) }), "web.json");
    return cli(["apply", file, "--endpoint", stack.url]);
  };
  await apply(web());
  await expect
    .poll(() => stack.simulator.instances().filter(({ ready }) => ready), { timeout: 30_000 })
    .toHaveLength(10);
  stack.simulator.control.registerImage(OTHER_AMI, { fails: "health-checks" });

  const { code, stdout, stderr } = await apply(patched({ rollout: { max_surge: 2, ready_timeout: "5s" } }));
  expect([code, stdout]).toEqual([1, expect.stringContaining("fleet/web: failed: Unhealthy")]);
  expect(stderr).toContain(
    "Rollout: old 10, new 2, ready 10 of 10, draining 0; waiting: 2 of 2 instances are not healthy",
  );
  expect(stderr).toContain(
    "Going back: old 0 (the failed edit), new 10 (the earlier settings), ready 10 of 10, draining 2",
  );
});
