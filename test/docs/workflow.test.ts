import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { fleet, newStack } from "../support/fleets.ts";

const { States } = JSON.parse(readFileSync("statemachines/reconcile.asl.json", "utf8"));

async function create(launchMs: number) {
  const stack = await newStack();
  stack.dropEvents();
  stack.control.setTimings({ activationMs: 0, launchMs });
  await stack.apply("web", fleet({ wait_for_fulfillment: true }));
  const [execution] = stack.executions;
  const path = execution?.states.map(({ name }) => name).filter((name) => States[name].Type !== "Choice");
  return { path, transitions: execution?.transitions };
}

test("a create takes the picture's thick line, in at most 14 transitions", async () => {
  const { path, transitions } = await create(0);
  expect(path).toEqual(["Validate", "BuildLaunchSpecs", "RequestWithRetry", "WaitForActive", "ReadBack", "Done"]);
  expect(transitions).toBeLessThanOrEqual(14);
});

test("a slow fleet is waited for in the Wait loop", async () => {
  const { path } = await create(3_000);
  expect(path?.join(" ")).toMatch(
    /^Validate BuildLaunchSpecs RequestWithRetry (WaitForActive Wait )+WaitForActive ReadBack Done$/,
  );
});
