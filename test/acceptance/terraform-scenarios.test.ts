import { RequestSpotFleetCommand } from "@aws-sdk/client-ec2";
import { afterAll, beforeAll, expect, test } from "vitest";
import type { FleetView } from "../../src/simulator/types.ts";
import { condition, idOf } from "../support/fleets.ts";
import { SECOND, startTestStack, type TestStack } from "../support/stack.ts";
import { INSTANCE_STORE_AMI, SCENARIOS, type Scenario } from "./scenarios.ts";
import { writesTo } from "./writes.ts";

let stack: TestStack;
beforeAll(async () => {
  stack = await startTestStack();
  stack.simulator.control.registerImage(INSTANCE_STORE_AMI, { instanceStore: true });
});
afterAll(() => stack.close());

/** Like `toMatchObject`, except that lists may come in any order and `undefined` means absent. */
function expectPart(actual: unknown, part: unknown, path: string) {
  if (Array.isArray(part)) {
    expect(actual, path).toHaveLength(part.length);
    const left = [...(actual as unknown[])];
    for (const member of part) {
      const found = left.findIndex((candidate) => holds(() => expectPart(candidate, member, path)));
      expectPart(left.splice(Math.max(found, 0), 1)[0], member, `${path}[]`);
    }
  } else if (part?.constructor === Object) {
    for (const [key, value] of Object.entries(part)) expectPart(Object(actual)[key], value, `${path}.${key}`);
  } else {
    expect(actual, path).toEqual(part);
  }
}

function holds(assertion: () => void) {
  try {
    assertion();
    return true;
  } catch {
    return false;
  }
}

const atEc2 = (id: string) => stack.simulator.fleet(id) as FleetView;
const running = (id: string) =>
  stack.simulator.instances().filter((one) => one.fleetId === id && one.state === "running");
const usersTags = ({ tags }: FleetView) => Object.entries(tags).filter(([key]) => !key.startsWith("spotkeeper:"));

async function rest() {
  await stack.advance(5 * SECOND);
  await stack.idle();
}

async function arrive(name: string, { from, disappears, spec }: Scenario) {
  await stack.put(name, from?.spec ?? spec);
  await rest();
  const first = idOf(await stack.get(name));
  if (from) {
    expect((await stack.plan(name, spec)).action).toBe(from.action);
    await stack.put(name, spec);
  }
  if (disappears) {
    stack.simulator.call("CancelSpotFleetRequests", { SpotFleetRequestIds: [first], TerminateInstances: true });
  }
  await rest();
  const resource = await stack.get(name);
  const isNew = disappears || from?.action === "replace";
  expect(idOf(resource) !== first).toBe(isNew);
  if (isNew) expect(atEc2(first).state).toBe("cancelled");
  return resource;
}

/** The same request, as someone would have sent it without us. */
async function makeTwin(original: FleetView) {
  const Tags = usersTags(original).map(([Key, Value]) => ({ Key, Value }));
  const { SpotFleetRequestId = "" } = await stack.ec2.send(
    new RequestSpotFleetCommand({
      SpotFleetRequestConfig: {
        ...original.config,
        ClientToken: undefined,
        TagSpecifications: Tags.length > 0 ? [{ ResourceType: "spot-fleet-request", Tags }] : undefined,
      },
    }),
  );
  await rest();
  return SpotFleetRequestId;
}

test.each(SCENARIOS.map((scenario, index) => [scenario.what, `fleet-${index}`, scenario] as const))(
  "a fleet %s, reads back, and imports as the same spec",
  async (_, name, scenario) => {
    const { spec, request, observed = spec, instances = [{}, {}] } = scenario;
    const resource = await arrive(name, scenario);
    const id = idOf(resource);

    expect(atEc2(id).state).toBe("active");
    expectPart(atEc2(id).config, request, "request");
    expect(Object.fromEntries(usersTags(atEc2(id)))).toEqual(spec.tags ?? {});
    expectPart(running(id), instances, "instances");
    scenario.alsoCheck?.(running(id));
    expect([resource.status.phase, condition(resource, "Ready")?.status]).toEqual(["active", "True"]);
    expectPart(resource.status.observed, { ...observed, spot_request_state: "active" }, "observed");
    expect(await stack.plan(name, spec)).toMatchObject({ action: "none", changes: [] });

    const twin = await makeTwin(atEc2(id));
    const twinsInstances = running(twin);
    stack.simulator.resetCalls();
    expect((await stack.api("POST", `/fleets/${name}-twin/import`, { id: twin })).status).toBe(202);
    await rest();
    const imported = await stack.get(`${name}-twin`);
    expect(imported.status).toMatchObject({ phase: "active", id: twin });
    expectPart(imported.status.observed, observed, "imported");
    expect(await stack.plan(imported.name, imported.spec)).toMatchObject({ action: "none", changes: [] });
    expect(await stack.plan(imported.name, spec)).toMatchObject({ action: "none", changes: [] });
    expect(writesTo(stack.simulator)).toEqual(["CreateTags"]);
    expect(running(twin)).toEqual(twinsInstances);

    await stack.api("DELETE", `/fleets/${name}`);
    await rest();
    expect((await stack.api("GET", `/fleets/${name}`)).status).toBe(404);
    expect(atEc2(id).state).toBe(scenario.survivesDelete ? "cancelled_running" : "cancelled");
    expect(running(id)).toHaveLength(scenario.survivesDelete ? instances.length : 0);
  },
);
