import { expect, test } from "vitest";
import type { Report, Usage } from "../../src/api/model.ts";
import { audit } from "./audit.ts";
import { fleetSpec, useWorlds } from "./world.ts";

useWorlds();

function usage(hours: number, spend: number | null, listed: number, interruptions: number): Usage {
  return {
    instance_hours: hours,
    spot_hours: hours,
    on_demand_hours: 0,
    spend_usd: spend,
    on_demand_usd: spend === null ? null : listed,
    savings_usd: spend === null ? null : listed - spend,
    savings_percent: spend === null ? null : (1 - spend / listed) * 100,
    unpriced_hours: spend === null ? hours : 0,
    interruptions,
  };
}

/** A week takes too long to live through here. */
const WEEK: Report = {
  since: "2026-03-01T00:00:00.000Z",
  until: "2026-03-08T00:00:00.000Z",
  by: "fleet",
  estimate: true,
  total: { ...usage(5040, 150, 500, 15), unpriced_hours: 40 },
  groups: [
    { key: "fleet/web", ...usage(4000, 100, 400, 12) },
    { key: "fleet/batch", gone: true, ...usage(1000, 50, 100, 3) },
    { key: "instance/gpu", ...usage(40, null, 0, 0) },
  ],
  days: [1, 2].map((day) => ({ day: `2026-03-0${day}`, ...usage(840 * day, 50 * day, 160 * day, 5 * day) })),
  pools: [12, 3].map((count, index) => ({
    instance_type: "m5.large",
    availability_zone: `us-east-1${"ab"[index]}`,
    lifecycle: "spot",
    interruptions_per_1000_hours: count / 2,
    ...usage(2000, 75, 250, count),
  })),
  unpriced: [{ instance_type: "p5.48xlarge", price: "spot", instance_hours: 40, reason: "EC2 gave no price." }],
  notes: ["This is an estimate, not the bill."],
};

test("the report draws spend inside its On-Demand cost, and a missing price is not $0", async ({ world }) => {
  world.intercept = async (request, next) =>
    request.path.startsWith("/report") ? { status: 200, headers: {}, body: JSON.stringify(WEEK) } : next(request);
  await world.open("/report");
  await world.shows(/estimate.*Spend \$150\.00 leaves out 40 hours with no price Saved \$350\.00 70% of \$500\.00/);
  const spend = world.card("Spend by fleet");
  await world.shows("fleet/web $100.00 $400.00 $300.00 75% 4,000 12 fleet/batch gone $50.00", spend);
  await world.shows("instance/gpu unknown unknown unknown 40 (40 unpriced)", spend);
  await world.shows("m5.large in us-east-1a 12 6 2,000 $75.00", world.card("Interruptions by pool"));
  const widths = await spend.locator(".against > span").evaluateAll((bars) => bars.map((bar) => bar.style.width));
  expect(widths).toEqual(["100%", "25%", "25%", "12.5%", "0%", "0%"]);
  await audit(world.page, "report-week");
});

test("the report is the stack's own, by fleet or by tag, and a bad span gives the stack's words", async ({ world }) => {
  const { page, stack } = world;
  await world.apply("web", fleetSpec({ tags: { team: "data" } }));
  await world.open();
  await expect
    .poll(() => stack.scan().then(async () => (await world.client.report()).groups.length), { interval: 1000 })
    .toBe(1);
  await page.getByRole("link", { name: "Report" }).click();
  await world.shows("fleet/web", world.card("Spend by fleet"));
  await world.button("24h").click();
  await page.getByLabel("Group by this tag").fill("team");
  await world.button("Group").click();
  await world.shows(/ data /, world.card("Spend by team"));
  expect(world.sent.map(({ path }) => path)).toContain("/report?since=24h&by=tag%3Ateam");
  await world.open("/report?since=soon");
  await world.shows(/Could not load the report since: /);
});
