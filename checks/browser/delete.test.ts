import { expect, test } from "vitest";
import { AMI, fleetSpec, NEW_AMI, useWorlds, type World } from "./world.ts";

useWorlds();

const KEEPS = { terminate_instances_on_delete: false };

async function openDialog(world: World, route = "/fleets/web"): Promise<void> {
  await world.open(route);
  await world.button("Delete").click();
}

/** Confirms the figures that the dialog shows, and holds them against what then becomes of the instances. */
async function expectDelete(world: World, ends: number, stays: number): Promise<void> {
  const count = (): number =>
    world.stack.simulator.instances().filter(({ state }) => !["shutting-down", "terminated"].includes(state)).length;
  await world.shows(new RegExp(`Terminated ${ends} .*Left unmanaged ${stays} `), world.dialog);
  expect(count()).toBe(ends + stays);
  await world.dialog.getByRole("textbox").fill("web");
  await world.button("Delete", world.dialog).click();
  await world.shows(/There is no \w+ named web/);
  expect(count()).toBe(stays);
}

test("the dialog is true in the middle of a replacement, with instances kept from an earlier one", async ({
  world,
}) => {
  await world.apply("web", fleetSpec(KEEPS));
  await world.apply("web", fleetSpec(KEEPS, { ami: NEW_AMI }));
  world.stack.simulator.control.setQuotas({ spotVcpus: 14 });
  await world.client.fleets.put("web", fleetSpec({ ...KEEPS, target_capacity: 5 }, { instance_type: "c5.large" }));
  await expect.poll(() => world.running()).toBe(7);
  await world.open("/fleets/web/instances");
  await world.shows("Instances 7 billed, 2 kept");
  await expect.poll(() => world.page.locator("tbody tr").count()).toBe(7);
  await world.shows(/Serving: sfr-.*New: sfr-.*Left running by sfr-/);
  await openDialog(world);
  await expectDelete(world, 3, 4);
});

test("the page and the dialog count the instances of a first create that is still short", async ({ world }) => {
  const { control } = world.stack.simulator;
  control.setPrice("m5.large", 0.04);
  control.setQuotas({ spotVcpus: 6 });
  await world.client.fleets.put("web", fleetSpec({ ...KEEPS, target_capacity: 5, wait_for_fulfillment: true }));
  await world.open("/fleets/web");
  await world.shows(/Capacity 3 \/ 5 .*Instances 3 billed Cost \$0\.1200\/h/);
  await world.shows("m5.large us-east-1a 3", world.card("Instances by type and zone"));
  await openDialog(world);
  await world.dialog.getByRole("textbox").fill("we");
  expect(await world.button("Delete", world.dialog).isDisabled()).toBe(true);
  await expectDelete(world, 0, 3);
});

test("a stopped instance is not active, and the dialog counts it", async ({ world }) => {
  const spec = { ami: AMI, instance_type: "m5.large", instance_interruption_behavior: "stop" };
  const { status } = await world.apply("web", spec, "instance");
  const { control } = world.stack.simulator;
  control.setTimings({ interruptionNoticeMs: 0 });
  control.emptyPools();
  control.interrupt(status.observed?.instance_id ?? "");
  await expect.poll(() => world.stack.simulator.instances()[0]?.state).toBe("stopped");
  await world.client.instances.reconcile("web");
  await world.open("/");
  await world.shows(/Need attention 1 1 stopped.*web instance stopped/);
  await openDialog(world, "/instances/web");
  await world.shows("1 of them stopped", world.dialog);
  await expectDelete(world, 1, 0);
});

test("an edit or a resume while the dialog is open gives a new plan, and deletes nothing", async ({ world }) => {
  await world.apply("web", fleetSpec(KEEPS));
  await world.client.fleets.pause("web");
  await openDialog(world);
  await world.shows(/Left unmanaged 2 .*paused/, world.dialog);

  for (const overtake of [
    () => world.client.fleets.resume("web"),
    () => world.apply("web", fleetSpec({ terminate_instances_on_delete: true })),
  ]) {
    // In the moment between the click and its arrival, which no reading ahead can cover.
    world.intercept = async (request, next) => {
      if (request.method === "DELETE") await overtake();
      return next(request);
    };
    await world.dialog.getByRole("textbox").fill("web");
    await world.button("Delete", world.dialog).click();
    await world.shows(/This is the new plan\..*Nothing was done\./, world.dialog);
    await expect.poll(() => world.dialog.getByRole("textbox").inputValue()).toBe("");
    expect(world.stack.simulator.fleets()).toMatchObject([{ state: "active" }]);
  }
  world.intercept = (request, next) => next(request);
  await expectDelete(world, 2, 0);
});

test("a refused cancel is said first, with its instances still counted and its wait named", async ({ world }) => {
  await world.apply("web", fleetSpec());
  const message = "You are not allowed to cancel.";
  world.stack.simulator.control.addFault({ action: "CancelSpotFleetRequests", code: "UnauthorizedOperation", message });
  await world.client.fleets.delete("web");
  await world.page.setViewportSize({ width: 1280, height: 600 });
  await world.open("/fleets/web");
  await world.hasInView(message);
  await world.shows("Instances 2 billed");
  await world.shows(/^(cancel|retry)$/, world.page.locator("[aria-current=step]"));
  await world.page.getByRole("link", { name: "Instances", exact: true }).click();
  await expect.poll(() => world.page.locator("tbody tr").count()).toBe(2);
});
