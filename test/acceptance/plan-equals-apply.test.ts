import { afterAll, beforeAll, expect, test } from "vitest";
import type { Kind } from "../../src/spec/index.ts";
import { type Edit, edits, type Input, respellings } from "../spec/samples.ts";
import { sent } from "../spec/support.ts";
import { idOf } from "../support/fleets.ts";
import { startTestStack, type TestStack } from "../support/stack.ts";
import { writesTo } from "./writes.ts";

let stack: TestStack;
beforeAll(async () => {
  stack = await startTestStack({
    simulator: { timings: { activationMs: 0, launchMs: 0, pendingMs: 0, bootMs: 0, terminateMs: 0 } },
  });
});
afterAll(() => stack.close());

let made = 0;
/** The names of resources that tests may read but not change, by their spec. */
const standing = new Map<string, string>();
const keyOf = (kind: Kind, spec: Input) => JSON.stringify([kind, spec]);

async function apply(kind: Kind, name: string, spec: Input) {
  const { generation } = await stack.put(name, spec, { kind });
  await stack.idle();
  const resource = await stack.get(name, { kind });
  expect(resource.status).toMatchObject({ phase: "active", observed_generation: generation });
  return resource;
}

const create = (kind: Kind, spec: Input) => apply(kind, `sample-${made++}`, spec);

const SCALING = /Scal(able|ing)|Alarm/;

function expectedWrites({ kind, attribute, class: change }: Edit) {
  if (attribute === "schedules[].target_capacity") return ["ModifySpotFleetRequest"];
  if (change === "local") return [];
  if (attribute === "source_dest_check") return ["ModifyInstanceAttribute"];
  if (attribute.startsWith("metadata_options.")) return ["ModifyInstanceMetadataOptions"];
  // It takes from the Spot target, so the fleet keeps its excess until the On-Demand instance is ready.
  if (attribute === "on_demand_target_capacity") return ["ModifySpotFleetRequest", "ModifySpotFleetRequest"];
  if (change === "in-place" && !attribute.endsWith("tags")) return ["ModifySpotFleetRequest"];
  if (change === "in-place") return ["CreateTags"];
  return kind === "fleet"
    ? ["RequestSpotFleet", "CancelSpotFleetRequests"]
    : ["RequestSpotInstances", "CancelSpotInstanceRequests", "TerminateInstances"];
}

const instancesOf = (id: string) =>
  stack.simulator.instances().filter((one) => one.state === "running" && [one.fleetId, one.spotRequestId].includes(id));

test.each(edits.map((edit) => [edit.name, edit.class, edit] as const))(
  "an edit of %s is planned as %s, and apply does just that",
  async (_, change, edit) => {
    const { kind, before, after, path, attribute } = edit;
    const old = await create(kind, before);
    const { name } = old;
    const oldInstances = instancesOf(idOf(old)).map((one) => one.id);
    stack.simulator.resetCalls();

    const plan = await stack.plan(name, after, { kind });
    expect(plan.action).toBe(change === "replace" ? "replace" : "update");
    expect(plan.changes).toMatchObject([{ path, class: change, forces_replacement: change === "replace" }]);
    expect(plan.changes[0]?.from).not.toEqual(plan.changes[0]?.to);
    expect(writesTo(stack.simulator)).toEqual([]);

    const applied = await apply(kind, name, after);
    const id = idOf(applied);
    expect(applied.generation).toBe(2);
    expect(id !== idOf(old)).toBe(change === "replace");
    const writes = writesTo(stack.simulator);
    // A request, its instance and its volumes may each be tagged by a call of their own.
    const distinct = attribute.endsWith("tags") && change === "in-place" ? [...new Set(writes)] : writes;
    expect(distinct.filter((action) => !SCALING.test(action))).toEqual(expectedWrites(edit));
    if (attribute.startsWith("autoscaling.")) expect(writes).toContain("RegisterScalableTarget");
    if (/^autoscaling\.\w+\[/.test(attribute)) expect(writes).toContain("PutScalingPolicy");
    if (!("autoscaling" in after)) expect(writes.filter((action) => SCALING.test(action))).toEqual([]);

    const stillRunning = oldInstances.filter((one) => stack.simulator.instance(one)?.state === "running");
    if (change === "replace" || attribute === "schedules[].target_capacity") expect(stillRunning).toEqual([]);
    else if (attribute !== "on_demand_target_capacity") expect(stillRunning).toEqual(oldInstances);
    expectAtEc2(edit, id);

    expect(await stack.plan(name, after, { kind })).toMatchObject({ action: "none", changes: [] });
    standing.set(keyOf(kind, after), name);
  },
);

function expectAtEc2({ kind, attribute, after }: Edit, id: string) {
  const { TagSpecifications: _, ...declared } = sent(kind, after);
  const wanted = attribute === "schedules[].target_capacity" ? { ...declared, TargetCapacity: 0 } : declared;
  const request =
    kind === "fleet"
      ? stack.simulator.fleet(id)?.config
      : stack.simulator.calls.find((call) => call.action === "RequestSpotInstances")?.input;
  // The samples' start time has passed, and EC2 refuses that for a single request.
  const sendable = Object.entries(wanted).filter(([field]) => kind === "fleet" || field !== "ValidFrom");
  if (request) expect(request).toMatchObject(Object.fromEntries(sendable));

  const tagged = {
    tags: [stack.simulator.fleet(id) ?? stack.simulator.spotRequests().find((one) => one.id === id)],
    volume_tags: instancesOf(id).flatMap((one) => one.volumes),
  }[attribute.replace("launch_specification[].volume_", "volume_")];
  if (tagged) expect(new Set(tagged.map((one) => one?.tags.env))).toEqual(new Set(["live"]));
}

test.each(respellings.map((sample) => [sample.name, sample] as const))(
  "%s is no change",
  async (_, { kind, before, after }) => {
    const name = standing.get(keyOf(kind, before)) ?? (await create(kind, before)).name;
    standing.set(keyOf(kind, before), name);
    stack.simulator.resetCalls();
    const started = stack.executions.at(-1)?.name;

    const plan = await stack.plan(name, after, { kind });
    expect(plan).toMatchObject({ action: "none", changes: [] });
    const answer = await stack.api("PUT", `/${kind}s/${name}`, after);
    expect([answer.status, answer.headers.etag]).toEqual([200, plan.etag]);
    expect(stack.executions.at(-1)?.name).toBe(started);
    expect(writesTo(stack.simulator)).toEqual([]);
  },
);
