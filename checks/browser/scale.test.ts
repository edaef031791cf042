import { expect, test } from "vitest";
import { fleetSpec, useWorlds } from "./world.ts";

useWorlds();

const SCALING = {
  autoscaling: {
    min_capacity: 2,
    max_capacity: 8,
    target_tracking: [{ predefined_metric_type: "EC2SpotFleetRequestAverageCPUUtilization", target_value: 60 }],
  },
  schedules: [
    { cron: "0 0 1 1 *", timezone: "Europe/Berlin", min_capacity: 2, max_capacity: 8 },
    { cron: "0 0 1 7 *", timezone: "Europe/Berlin", min_capacity: 2, max_capacity: 6 },
  ],
};

test("an autoscaled fleet is scaled, shows its override everywhere, and is handed back", async ({ world }) => {
  const { page, stack } = world;
  const dialog = page.getByRole("dialog");
  const target = (): number | undefined => stack.simulator.fleets()[0]?.targetCapacity;
  await world.apply("web", fleetSpec(SCALING));
  await world.open("/fleets/web");
  await world.shows(
    /wanted 2, set by the autoscaler bounds 2 to [68] next 2 to [68], /i,
    world.card("Wanted capacity"),
  );

  await world.button("Scale").click();
  expect(await world.button("Scale", dialog).isDisabled()).toBe(true);
  await dialog.getByLabel("Capacity").fill("0");
  await world.shows("All its instances will be terminated", dialog);
  await dialog.getByLabel("Capacity").fill("12");
  await dialog.getByLabel("For how long").fill("soon");
  await world.button("Scale", dialog).click();
  await world.shows("such as 90m, 2h or 3d", dialog.getByRole("alert"));
  await dialog.getByLabel("For how long").fill("2h");
  await world.button("Scale", dialog).click();
  await expect.poll(target).toBe(12);
  await world.shows(/Override\. The capacity is 12, set by arn:\S+, until \d.*Capacity 12 \/ 12 set by an override/);
  await world.shows("Autoscaling Overridden False", world.card("Conditions"));

  await world.open("/");
  await world.shows(/web active override Override: 12, set by arn:\S+, until [^/]+ 12 \/ 12/);
  await world.open("/fleets/web/spec");
  await world.shows(/target_capacity \d+ 12 temporary/);
  await world.open("/fleets/web/edit");
  await world.button("Plan").click();
  await world.shows(/No changes\..*override 12, set by arn:/i);

  await world.open("/fleets/web");
  await world.button("Clear override").click();
  await world.button("Clear override", dialog).click();
  await world.shows(/wanted [68], set by the autoscaler/i, world.card("Wanted capacity"));
  await expect.poll(target).toBeLessThan(12);
  expect(await world.button("Clear override").count()).toBe(0);
});
