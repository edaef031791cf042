import { expect, test } from "vitest";
import { AMI, fleetSpec, NEW_AMI, useWorlds } from "./world.ts";

useWorlds();

test("a replacement shows its step and both fleets, then its revision, and can be rolled back", async ({ world }) => {
  const { page, stack } = world;
  const first = await world.apply("web", fleetSpec());
  await world.open("/fleets/web");
  await world.shows("m5.large us-east-1a 2", world.card("Instances by type and zone"));

  const refill = stack.simulator.control.emptyPools({ instanceType: "c5.large" });
  await world.client.fleets.put("web", fleetSpec({}, { instance_type: "c5.large" }));
  await world.shows("capacity", page.locator("[aria-current=step]"));
  await world.shows(`serving ${first.status.id} active 2 / 2`, world.card("Capacity over time"));
  await world.shows(/candidate sfr-\S+ \w+ 0 \/ 2/, world.card("Capacity over time"));
  expect(await page.locator(".chart polygon").count()).toBe(2);
  refill();
  await world.shows(/At rest.*c5.large us-east-1a 2/);

  await page.getByRole("link", { name: "Revisions" }).click();
  await world.shows(/Submitted by \S+.*forces replacement.*m5.large.*c5.large/, world.card("Generation 2"));
  await world.button("Roll back").click();
  await world.shows(/Replace\..*instances/, page.getByRole("dialog"));
  await world.button("Roll back", page.getByRole("dialog")).click();
  await world.shows("Rolled back by", world.card("Generation 3"));
  expect((await world.client.fleets.get("web")).resource.spec).toEqual(first.spec);
});

test("an edit is planned with its cost and applied, and user data never reaches the page", async ({ world }) => {
  const { page, stack } = world;
  const script = "#!/bin/sh\nexport PASSWORD=hunter2\n";
  stack.simulator.control.setPrice("m5.large", 0.04);
  const before = await world.apply("web", fleetSpec({}, { user_data: script }));
  let received = "";
  await page.route(/\/(api|review)/, async (route) => {
    const response = await route.fetch();
    received += await response.text();
    await route.fulfill({ response });
  });

  await world.open("/fleets/web/edit");
  await world.button("Plan").click();
  await world.shows("No changes.");
  await world.edit("target_capacity: 2", "target_capacity: 3");
  expect(await world.button("Apply").isDisabled()).toBe(true);
  await page.keyboard.press("Control+Enter");
  await world.shows("$0.0800/h → $0.1200/h (+$0.0400/h)", world.card("Plan"));
  await world.button("Apply").click();
  await world.shows("Capacity 3 / 3");
  await page.getByRole("link", { name: "Desired and observed" }).click();
  await page.getByText("The whole spec").click();
  await world.shows(/No differences.*user_data_sha256/);
  await page.unrouteAll({ behavior: "wait" });

  expect(stack.simulator.fleets()).toMatchObject([{ id: before.status.id, targetCapacity: 3 }]);
  expect(received).toContain("user_data_sha256");
  expect(received).not.toContain("hunter2");
  expect(received).not.toContain(Buffer.from(script).toString("base64"));
});

test("a plan shows what a replacement takes, and each warning once", async ({ world }) => {
  await world.apply("web", fleetSpec());
  world.stack.simulator.control.setQuotas({ spotVcpus: 6 });
  await world.open("/fleets/web/edit");
  await world.edit("m5.large", "c5.large");
  await world.button("Plan").click();
  await world.shows("Rollout 1 batch, up to 4 instances, at least 2 of 2 units ready", world.card("Plan"));
  await world.shows(/Warning\. It needs 8 Standard Spot vCPUs/, world.card("Plan"));
  expect(await world.page.getByText("max_surge to 50%").count()).toBe(1);
});

test("the image that a plan showed is applied, though its SSM parameter has moved since", async ({ world }) => {
  const { control } = world.stack.simulator;
  await world.apply("web", fleetSpec());
  control.setParameter("/golden", "ami-000000000000000b1");
  await world.open("/fleets/web/edit");
  await world.edit(AMI, "resolve:ssm:/golden");
  await world.button("Plan").click();
  await world.shows("/golden now gives ami-000000000000000b1", world.card("Plan"));
  expect(await world.page.getByText("changed while you edited").count()).toBe(0);
  control.setParameter("/golden", "ami-000000000000000b2");
  await world.button("Apply").click();
  await expect
    .poll(async () => (await world.client.fleets.get("web")).resource.spec)
    .toMatchObject({ launch_specification: [{ ami: "ami-000000000000000b1" }] });
});

test("going back to the running spec clears a failed generation", async ({ world }) => {
  await world.apply("web", fleetSpec());
  world.stack.simulator.control.addFault({ action: "RequestSpotFleet", code: "InvalidSpotFleetRequestConfig" });
  await world.apply("web", fleetSpec({}, { instance_type: "c5.large" }));
  await world.open("/fleets/web/edit");
  await world.edit("c5.large", "m5.large");
  await world.button("Plan").click();
  await world.button("Apply").click();
  await world.shows("web fleet active");
  expect(world.stack.simulator.fleets()).toHaveLength(1);
});

test("a new name starts from a valid example, shows faults by line, and takes JSON", async ({ world }) => {
  await world.open("/new");
  await world.button("Plan").click();
  await world.shows("Create.");
  await world.edit("m6i.large", "m6i.large\n      user_data_file: boot.sh");
  await world.button("Plan").click();
  await world.shows(/Line 10 \S+user_data_file is read by the CLI only/, world.card("Plan"));
  await world.edit("allocation_strategy", "alocation_strategy");
  await world.button("Plan").click();
  await world.shows(/Line 6 spec.alocation_strategy.*allocation_strategy/, world.card("Plan"));
  await world.button("Line 6").click();
  expect(await world.page.evaluate(() => String(getSelection()))).toContain("alocation_strategy");

  const document = { kind: "instance", name: "bastion", spec: { ami: AMI, instance_type: "t3.micro" } };
  await world.page.getByRole("textbox", { name: "Spec" }).fill(JSON.stringify(document));
  await world.button("Plan").click();
  await world.button("Apply").click();
  await world.shows("bastion instance active");
  expect(world.stack.simulator.instances()).toMatchObject([{ instanceType: "t3.micro", state: "running" }]);
});

test("a rollback starts from the revision that worked, and each revision says how it fared", async ({ world }) => {
  world.stack.simulator.control.registerImage(NEW_AMI, { missing: true });
  await world.apply("web", fleetSpec());
  await world.open("/fleets/web/revisions");
  await world.shows("serving applied", world.card("Generation 1"));
  await world.apply("web", fleetSpec({}, { ami: NEW_AMI }));
  await world.apply("web", fleetSpec({ target_capacity: 3 }));
  await world.shows("serving applied", world.card("Generation 3"));
  await world.shows(new RegExp(`^Generation 2 failed .*${NEW_AMI}`), world.card("Generation 2"));

  await world.button("Roll back").click();
  const choice = world.dialog.getByRole("combobox");
  expect(await choice.inputValue()).toBe("1");
  await world.shows("Update in place.", world.dialog);
  await choice.selectOption("2");
  await world.shows(/Generation 2 \(failed\).*Generation 2 failed: /, world.dialog);
});

test("a plan that takes an unfinished edit back says so, and can be applied", async ({ world }) => {
  const first = await world.apply("web", fleetSpec());
  world.stack.simulator.control.emptyPools({ instanceType: "c5.large" });
  await world.client.fleets.put("web", fleetSpec({}, { instance_type: "c5.large" }));
  await world.open("/fleets/web/edit");
  await world.edit("c5.large", "m5.large");
  await world.button("Plan").click();
  await world.shows("Takes the last edit back.", world.card("Plan"));
  await world.button("Apply").click();
  await world.shows(/At rest.*m5.large us-east-1a 2/);
  expect((await world.client.fleets.get("web")).resource.status.id).toBe(first.status.id);
});
