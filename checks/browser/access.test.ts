import { test } from "vitest";
import { audit } from "./audit.ts";
import { AMI, fleetSpec, NEW_AMI, PHONE, TARGET_GROUP, useWorlds } from "./world.ts";

useWorlds();

const LONG_NAME = "a_name_of_the_greatest_length_that_has_nowhere_to_break_0123456";
const SPEC = {
  target_group_arns: [TARGET_GROUP],
  schedules: [{ cron: "0 0 1 1 *", target_capacity: 2 }],
  tags: { team: "data" },
};

test("every page and dialog passes axe and fits the screen, wide and on a phone", async ({ world }) => {
  const { page, client } = world;
  const { control } = world.stack.simulator;
  control.emptyPools({ instanceType: "c5.large" });
  control.registerImage(NEW_AMI, { missing: true });
  await world.apply("web", fleetSpec(SPEC));
  await world.apply("web", fleetSpec(SPEC, { ami: NEW_AMI }));
  await world.apply(LONG_NAME, fleetSpec({}, { instance_type: "c5.large" }));
  await world.apply("bastion", { ami: AMI, instance_type: "t3.micro" }, "instance");
  await client.fleets.scale("web", 3, { duration: "2h" });
  await world.stack.scan();

  for (const [name, route, ready] of [
    ["list", "/", "3 / 3"],
    ["short", `/fleets/${LONG_NAME}`, "To do"],
    ["overview", "/fleets/web", "To do"],
    ["instances", "/fleets/web/instances", "running"],
    ["differences", "/fleets/web/spec", "edit"],
    ["events", "/fleets/web/events", "Submitted"],
    ["revisions", "/fleets/web/revisions", "The first revision."],
    ["missing", "/fleets/gone", "There is no fleet"],
  ] as const) {
    await world.open(route);
    await world.shows(ready);
    await audit(page, name);
  }

  await page.setViewportSize(PHONE);
  await world.open("/fleets/web/spec");
  await world.card("Desired and observed").scrollIntoViewIfNeeded();
  await world.hasInView(AMI, world.card("Desired and observed"));

  const dialog = async (button: string, ready: string): Promise<void> => {
    await world.button(button).click();
    await world.shows(ready, world.dialog);
    await audit(page, button.toLowerCase().replace(" ", "-"));
    await page.keyboard.press("Escape");
  };
  await dialog("Scale", "For how long");
  await dialog("Clear override", "sets the capacity again");
  await dialog("Pause", "keep running");
  await dialog("Roll back", "Cost");
  await dialog("Delete", "Terminated");
  await dialog("Pause all", "Why");
  await page.keyboard.press("?");
  await world.shows("Keyboard shortcuts", world.dialog);
  await audit(page, "shortcuts");
  await page.keyboard.press("Escape");

  await client.pauseAll("A game day");
  await client.fleets.put("web", fleetSpec(SPEC, { instance_type: "r5.large" }));
  await world.open("/fleets/web/edit");
  await dialog("Resume all", "fleet/web");
  await world.edit("r5.large", "m6i.large");
  await world.button("Plan").click();
  await world.shows("Replace.");
  await audit(page, "plan");
  await dialog("Discard edits", "cannot be undone");
  await world.edit("target_capacity", "target_capasity");
  await world.button("Plan").click();
  await world.shows("The spec has");
  await audit(page, "faults");
}, 400_000);
