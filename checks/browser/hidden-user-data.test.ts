import { expect, test } from "vitest";
import { AMI, fleetSpec, NEW_AMI, useWorlds } from "./world.ts";

useWorlds({ hideUserData: true });

const SCRIPT = "#!/bin/sh\nexport TOKEN=hünter2\n";

test("on a stack that hides user data, an edit and a rollback launch the very same script", async ({ world }) => {
  const requests = (): string[] =>
    world.stack.simulator.calls.flatMap((call) =>
      call.action === "RequestSpotFleet" ? JSON.stringify(call.input) : [],
    );
  await world.apply("web", fleetSpec({}, { user_data: SCRIPT }));
  await world.open("/fleets/web/edit");
  await world.shows("user_data_sha256 keeps the current script");
  await world.button("Plan").click();
  await world.shows("No changes.");
  await world.edit(AMI, NEW_AMI);
  await world.button("Plan").click();
  await world.shows("Replace.");
  expect(await world.card("Plan").innerText()).not.toContain("user_data");
  await world.button("Apply").click();
  await world.shows(/web fleet active.*Generation 2 reconciled/);
  await world.button("Roll back").click();
  await world.button("Roll back", world.dialog).click();
  await world.shows(/web fleet active.*Generation 3 reconciled/);

  expect(requests().map((sent) => sent.includes(Buffer.from(SCRIPT).toString("base64")))).toEqual([true, true, true]);
  expect(world.sent.filter(({ path }) => path.endsWith("/user-data"))).toEqual([]);
});
