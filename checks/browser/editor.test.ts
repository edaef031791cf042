import { expect, test } from "vitest";
import { AMI, fleetSpec, gate, PHONE, useWorlds, type World } from "./world.ts";

useWorlds();

async function startEditing(world: World, spec: object = fleetSpec()): Promise<void> {
  await world.apply("web", spec);
  await world.open("/fleets/web/edit");
  await world.edit("target_capacity: 2", "target_capacity: 3");
}

async function plan(world: World): Promise<void> {
  await world.button("Plan").click();
  await world.shows("Cost", world.card("Plan"));
}

test("a late reply to Apply leaves a newer draft, and the page, as they are", async ({ world }) => {
  await startEditing(world);
  let reply = gate();
  world.intercept = async (request, next) => {
    if (request.method === "PUT") await reply.passed();
    return next(request);
  };
  await plan(world);
  await world.button("Apply").click();
  await world.open("/");
  await world.shows("Your edit of web is being submitted.");
  await world.page.goBack();
  await world.edit("target_capacity: 3", "target_capacity: 4");
  reply.open();
  await world.shows("Your earlier text was submitted. What you have typed since was not.");
  expect(await world.editor.inputValue()).toContain("target_capacity: 4");

  reply = gate();
  await plan(world);
  expect(await world.card("Plan").innerText()).not.toContain("changed while you edited");
  await world.button("Apply").click();
  await world.open("/");
  await world.shows("Your edit of web is being submitted.");
  reply.open();
  await world.shows("Your edit of web was submitted.");
  expect(world.page.url()).toMatch(/#\/$/);
});

test("an Apply whose reply was lost can be sent again, and blames nobody", async ({ world }) => {
  await startEditing(world, fleetSpec({}, { user_data: "#!/bin/sh" }));
  const working = world.intercept;
  world.intercept = async (request, next) => {
    const answer = await next(request);
    if (request.method !== "PUT") return answer;
    world.intercept = working;
    throw new Error("No answer.");
  };
  await plan(world);
  await world.button("Apply").click();
  await world.shows("It is not known whether this went through.");
  await world.button("Apply").click();
  await world.shows(/web fleet active.*Capacity 3 \/ 3.*Generation 2/);
});

test("after a conflict the current spec can be read and loaded, and nothing is discarded unasked", async ({
  world,
}) => {
  await startEditing(world);
  await plan(world);
  await world.apply("web", fleetSpec({ target_capacity: 4 }));
  await world.button("Apply").click();
  await world.shows(/web changed while you edited\..*Someone else changed this resource first\./);
  expect((await world.client.fleets.get("web")).resource.spec.target_capacity).toBe(4);
  await world.page.getByText("The current spec", { exact: true }).click();
  await world.shows("target_capacity: 4", world.card("Plan"));

  await world.button("Discard edits").click();
  await world.button("Cancel").click();
  expect(await world.editor.inputValue()).toContain("target_capacity: 3");
  await world.button("Load the current spec").click();
  await world.button("Discard").click();
  await expect.poll(() => world.editor.inputValue()).toContain("target_capacity: 4");
});

test("a draft outlasts an outage and a delete, and says what each means", async ({ world }) => {
  await world.apply("web", fleetSpec());
  await world.open("/fleets/web");
  await world.page.getByRole("link", { name: "Edit" }).click();
  await world.edit("target_capacity: 2", "target_capacity: 3");
  const working = world.intercept;
  world.intercept = () => Promise.reject(new Error("No answer."));
  await world.shows(/Offline.*The stack cannot be reached/);
  await world.page.goBack();
  await world.shows(/Your edit of web is not applied yet.*Offline.*Not live.*Capacity 2 \/ 2/);
  await world.page.getByRole("link", { name: "Back to the editor" }).click();
  expect(await world.editor.inputValue()).toContain("target_capacity: 3");

  world.intercept = working;
  await world.client.waitUntilSettled((await world.client.fleets.delete("web")).resource);
  await plan(world);
  await world.shows(/web was deleted while you edited\. Applying this text creates it again.*Create\./);
});

test("faults stay while they are fixed, and a plan counts entries as the text does", async ({ world }) => {
  const pools = ["c5.large", "m5.large", "r5.large"].map((instance_type) => ({ ami: AMI, instance_type }));
  await startEditing(world, fleetSpec({ launch_specification: pools }));
  await world.edit("target_capacity: 3", "target_capacity: many\n  colour: red");
  await world.button("Plan").click();
  await world.shows(/The spec has 2 faults\. Line 5 .* Line 6 /);
  await world.edit("kind:", "# a note\nkind:");
  await world.shows(/The spec had 2 faults before your edits\..* Line 6 .* Line 7 /);

  await world.edit("many\n  colour: red", "2");
  await world.edit("c5.large", "t3.large");
  await plan(world);
  await world.shows(/launch_specification\[0\]\.instance_type forces replacement c5\.large t3\.large/);
});

test("a refusal is in view below a long plan, in the editor and in a dialog", async ({ world }) => {
  const tags = Object.fromEntries(Array.from({ length: 40 }, (_, index) => [`key${index}`, `value${index}`]));
  await world.apply("web", fleetSpec({ tags }));
  await startEditing(world);
  await world.edit("spec:", `spec:\n  tags: ${JSON.stringify(tags)}`);
  const refusal = { title: "Conflict", detail: "It is being released. Run `spotkeeper resume web`.", errors: [] };
  world.intercept = async (request, next) =>
    request.method === "PUT" || request.path.endsWith("/rollback")
      ? { status: 409, headers: {}, body: JSON.stringify(refusal) }
      : next(request);

  for (const size of [{ width: 1280, height: 720 }, PHONE]) {
    await world.page.setViewportSize(size);
    await world.open("/fleets/web/edit");
    await plan(world);
    await world.button("Apply").click();
    await world.hasInView("It is being released. Run spotkeeper resume web.");
    await world.open("/fleets/web");
    await world.button("Roll back").click();
    await world.button("Roll back", world.dialog).click();
    await world.hasInView("It is being released.", world.dialog);
  }
});
