import { expect, test } from "vitest";
import { audit } from "./audit.ts";
import { fleetSpec, HELD, NEW_AMI, TARGET_GROUP, useWorlds, type World } from "./world.ts";

useWorlds();

const BATCHED = {
  target_capacity: 4,
  target_group_arns: [TARGET_GROUP],
  rollout: { max_surge: 2, alarms: ["errors"] },
};

/** Stops at the first batch, which is booted and fails its health checks for now. Its drain is held too. */
async function startRollout(world: World): Promise<void> {
  const { simulator } = world.stack;
  await world.apply("web", fleetSpec(BATCHED));
  await expect.poll(() => simulator.instances().filter(({ ready }) => ready).length).toBe(4);
  simulator.control.setTargetHealth("unhealthy");
  for (const { id } of simulator.instances()) simulator.control.setTargetHealth("healthy", id);
  simulator.control.setTimings({ targetDrainMs: HELD });
  await world.client.fleets.put("web", fleetSpec(BATCHED, { ami: NEW_AMI }));
}

function showsUnits(world: World, old: number, fresh: number, draining: number): Promise<void> {
  const figures = `Old ${old} \\D+ New ${fresh} \\D+ Ready 4 / 4 at least 4 must stay ready Draining ${draining} `;
  return world.shows(new RegExp(figures), world.card("Rollout"));
}

test("a rollout shows old, new, ready and draining as they change, and what it waits for", async ({ world }) => {
  const { control } = world.stack.simulator;
  await startRollout(world);
  await world.open("/fleets/web");
  await showsUnits(world, 4, 2, 0);
  await world.shows(/Waiting: 2 of 2 instances are not healthy in \S+targetgroup\/web/, world.card("Rollout"));
  const lit = world.page.locator("[aria-current=step]");
  await world.shows(/^health$/, lit);
  await world.shows(/^Unhealthy\. .*2 of 2 instances/, world.card("Causes"));
  await audit(world.page, "rollout");

  control.setTargetHealth(null);
  await showsUnits(world, 2, 2, 2);
  await world.shows("No new instance is waiting", world.card("Rollout"));
  await world.shows(/^drain$/, lit);
  expect(await world.card("Causes").allInnerTexts()).not.toContainEqual(expect.stringContaining("2 of 2 instances"));
  await world.shows("Capacity 4 / 4 ready against wanted Instances 6 billed");
  await world.open("/");
  await world.shows("web replacing old 2, new 2, draining 2 4 / 4");

  await world.open("/fleets/web");
  await showsUnits(world, 2, 2, 2);
  control.setTimings({ targetDrainMs: 0 });
  await world.shows("web fleet active");
  await expect.poll(() => world.card("Rollout").count()).toBe(0);
});

test("a rollout that fails says that it is going back, and why", async ({ world }) => {
  const { control } = world.stack.simulator;
  await startRollout(world);
  await world.open("/fleets/web");
  await world.shows("are not healthy", world.card("Rollout"));

  control.setAlarm("errors", "ALARM");
  await world.shows(/going back.*Old 0 with the failed edit New 4 with the earlier settings/, world.card("Rollout"));
  await showsUnits(world, 0, 4, 2);
  await world.shows("The alarm errors is in ALARM.", world.page.getByRole("alert"));
  await world.open("/");
  await world.shows(/web \w+ going back AlarmFiring: .* 4 \/ 4/);

  control.setTimings({ targetDrainMs: 0 });
  await world.shows(/web failed AlarmFiring: .* 4 \/ 4/);
});
