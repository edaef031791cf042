import { expect, test } from "vitest";
import { Spotkeeper } from "../../src/client/index.ts";
import { outcomeOf, pollDelayMs } from "../../src/client/waiting.ts";
import { mockServer, problem, resource } from "./mock-server.ts";

const pending = resource({ phase: "pending", observed_generation: 1 });
const deleting = resource({ phase: "deleting", observed_generation: 1 });
const failure = (generation: number) => ({ generation, reason: "Refused", message: "No.", retry_at: null });

test.each([
  ["it is still being made", pending, pending, undefined],
  ["it is active at the generation before", pending, resource({ observed_generation: 1 }), undefined],
  ["the generation before failed", pending, resource({ phase: "failed", observed_generation: 1 }), undefined],
  ["it is active", pending, resource(), "active"],
  ["it has ended", pending, resource({ phase: "ended" }), "ended"],
  ["it failed", pending, resource({ phase: "failed" }), "failed"],
  ["it is paused with work left", pending, resource({ paused: true, observed_generation: 1 }), "paused"],
  ["it is paused with none left", pending, resource({ paused: true }), "active"],
  ["a newer submission came", pending, resource({}, { generation: 3 }), "superseded"],
  ["someone is deleting it", pending, resource({ phase: "deleting" }, { generation: 3 }), "deleted"],
  ["its name was used again", pending, resource({}, { generation: 1 }), "deleted"],
  ["it is gone", deleting, null, "deleted"],
  [
    "our delete is under way after an older failure",
    deleting,
    resource({ phase: "deleting", failure: failure(1) }),
    undefined,
  ],
  ["our delete failed", deleting, resource({ phase: "deleting", failure: failure(2) }), "failed"],
  ["our delete is paused", deleting, resource({ phase: "deleting", paused: true }), "paused"],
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
