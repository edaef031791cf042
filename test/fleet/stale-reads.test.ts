import { describe, expect, test } from "vitest";
import type { FleetView } from "../../src/simulator/types.ts";
import { AMI, condition, fleet, idOf, newStack, resizeOutside, type Stack, templateFleet } from "../support/fleets.ts";
import { serving } from "../support/rollouts.ts";
import { MINUTE, SECOND } from "../support/stack.ts";

const pools = (instance_type: string) => templateFleet({}, [{ instance_type }]).launch_template_config;

/** Two values of a setting: the fields that ask for each, and what `read` then finds in EC2. */
const CAPACITY = {
  setting: "capacity",
  read: (one: FleetView): unknown => one.targetCapacity,
  A: { fields: { target_capacity: 10 } as object, live: 10 as unknown },
  B: { fields: { target_capacity: 3 } as object, live: 3 as unknown },
};
type Setting = typeof CAPACITY;

const MODIFIED: Setting[] = [
  CAPACITY,
  {
    setting: "On-Demand capacity",
    read: (one) => one.onDemandTargetCapacity,
    A: { fields: {}, live: 0 },
    B: { fields: { on_demand_target_capacity: 1 }, live: 1 },
  },
  {
    setting: "excess policy",
    read: (one) => one.config.ExcessCapacityTerminationPolicy?.toLowerCase() ?? "default",
    A: { fields: {}, live: "default" },
    B: { fields: { excess_capacity_termination_policy: "NoTermination" }, live: "notermination" },
  },
  {
    setting: "templates",
    read: (one) => one.config.LaunchTemplateConfigs?.[0]?.Overrides?.[0]?.InstanceType,
    A: { fields: { launch_template_config: pools("m5.large") }, live: "m5.large" },
    B: { fields: { launch_template_config: pools("c5.large") }, live: "c5.large" },
  },
];
const SETTINGS: Setting[] = [
  ...MODIFIED,
  {
    setting: "a tag's value",
    read: (one) => one.tags.team,
    A: { fields: { tags: { team: "red" } }, live: "red" },
    B: { fields: { tags: { team: "blue" } }, live: "blue" },
  },
  {
    setting: "a tag that is added",
    read: (one) => one.tags.trial,
    A: { fields: {}, live: undefined },
    B: { fields: { tags: { trial: "1" } }, live: "1" },
  },
];

interface Run {
  settings: Setting[];
  drift_policy: string;
  /** How stale reads are, and how far apart the edits, in seconds. */
  stale: number;
  apart: number;
  /** The values in turn. The fleet is made with the first. */
  edits: string;
  arrange?: (stack: Stack) => unknown;
}

/** Makes the edits, waits until reads have caught up with all that can follow from them, and expects the last. */
async function expectLastEdit({ settings, drift_policy, stale, apart, edits, arrange }: Run) {
  const stack = await newStack({ scanIntervalSeconds: 60 });
  const [first = "A", ...rest] = edits.split(" → ") as ("A" | "B")[];
  function spec(value: "A" | "B") {
    const fields = settings.map((one): { tags?: object } => one[value].fields);
    const tags = Object.assign({}, ...fields.map((each) => each.tags));
    return templateFleet(Object.assign({ drift_policy }, ...fields, { tags }));
  }
  const id = idOf(await stack.apply("web", spec(first)));
  // A read from before the fleet was made would not know it at all.
  await stack.advance((stale + 15) * SECOND);
  stack.control.setTimings({ staleReadMs: stale * SECOND });
  arrange?.(stack);
  for (const value of rest) {
    await stack.put("web", spec(value));
    await stack.advance(apart * SECOND);
  }
  // A scale-in waits out a rise that no read has shown.
  await stack.advance(3 * stale * SECOND + 5 * MINUTE);

  const web = await stack.get("web");
  expect({
    live: stack.live().map((one) => [one.id, ...settings.map(({ read }) => read(one))]),
    phase: web.status.phase,
    observed: web.status.observed_generation,
    drifted: condition(web, "Drifted")?.status,
  }).toEqual({
    live: [[id, ...settings.map((one) => one[rest.at(-1) ?? first].live)]],
    phase: "active",
    observed: web.generation,
    drifted: "False",
  });
  return { stack, id };
}

// Under `report` nothing comes along later to make up for a write that was skipped.
test.each(SETTINGS)("$setting, edited there and back in 2 s with reads 11 s stale, ends as it was", async (setting) => {
  await expectLastEdit({ settings: [setting], drift_policy: "report", stale: 11, apart: 2, edits: "A → B → A" });
});

describe.each(["heal", "report"])("under `%s`, the last edit wins", (drift_policy) => {
  // The next edit comes while EC2 is modifying, before any read shows the last one, or just as reads begin to.
  test.each([
    { edits: "A → B → A", stale: 11, apart: 0.5 },
    { edits: "A → B → A → B", stale: 11, apart: 7 },
    { edits: "A → B → A", stale: 25, apart: 21 },
    { edits: "A → B → A → B", stale: 25, apart: 27 },
    { edits: "A → B → A", stale: 60, apart: 62 },
    { edits: "A → B → A → B", stale: 60, apart: 40 },
    { edits: "A → B → A", stale: 120, apart: 15 },
    { edits: "A → B → A → B", stale: 120, apart: 70 },
  ])("for every setting going $edits, $apart s apart, with reads $stale s stale", async (row) => {
    await expectLastEdit({ settings: SETTINGS, drift_policy, ...row });
  });

  test.each(["A → B → A", "A → B → A → B"])("for %s when the reply to a Modify is lost", async (edits) => {
    const arrange = (stack: Stack) =>
      stack.control.addFault({ action: "ModifySpotFleetRequest", lostReply: true, count: 1 });
    await expectLastEdit({ settings: MODIFIED, drift_policy, stale: 25, apart: 2, edits, arrange });
  });

  test("when the Modify that goes back is lost on its way to EC2", async () => {
    const arrange = (stack: Stack) =>
      stack.control.addFault({
        action: "ModifySpotFleetRequest",
        matches: (_, input) => (input as { TargetCapacity?: number }).TargetCapacity === 10,
        lostReply: true,
        when: "before",
        count: 4,
      });
    await expectLastEdit({ settings: [CAPACITY], drift_policy, stale: 25, apart: 2, edits: "A → B → A", arrange });
  });

  test("for a single instance's tags and volume_tags", async () => {
    const stack = await newStack({ kind: "instance", scanIntervalSeconds: 60 });
    const box = (team: string) => ({
      ami: AMI,
      instance_type: "m5.large",
      drift_policy,
      tags: { team },
      volume_tags: { team },
    });
    await stack.apply("box", box("red"));
    await stack.advance(2 * MINUTE);
    stack.control.setTimings({ staleReadMs: 2 * MINUTE });
    await stack.put("box", box("blue"));
    await stack.advance(5 * SECOND);
    await stack.put("box", box("red"));
    await stack.advance(8 * MINUTE);
    const instances = stack.running();
    const tagged = [...stack.simulator.spotRequests(), ...instances, ...instances.flatMap(({ volumes }) => volumes)];
    expect(tagged.map(({ tags }) => tags.team)).toEqual(["red", "red", "red"]);
    const settled = await stack.get("box");
    expect([settled.status.phase, condition(settled, "Drifted")?.status]).toEqual(["active", "False"]);
  });
});

test("a rise that is taken back before any read has shown it costs no ready instance", async () => {
  const stack = await serving(fleet({ target_capacity: 3 }));
  await stack.advance(MINUTE);
  stack.control.setTimings({ staleReadMs: MINUTE, visibilityLagMs: MINUTE, pendingMs: 4 * MINUTE });
  await stack.put("web", fleet({ target_capacity: 12 }));
  await stack.until(() => stack.simulator.instances().length === 12);
  await stack.put("web", fleet({ target_capacity: 3 }));
  await stack.advance(8 * MINUTE);
  const { phase } = (await stack.get("web")).status;
  expect([phase, stack.running().length, stack.seen.leastReady]).toEqual(["active", 3, 3]);
});

describe("an outside resize after edits there and back", () => {
  test.each([
    { drift_policy: "report", to: 3, ends: 3, drifted: "True" },
    { drift_policy: "heal", to: 3, ends: 10, drifted: "False" },
  ])("of 10 → 3 → 10, to $to under `$drift_policy`, is reported and ends at $ends", async (row) => {
    const { drift_policy, to, ends, drifted } = row;
    const run = { settings: [CAPACITY], drift_policy, stale: 25, apart: 2, edits: "A → B → A" };
    const { stack, id } = await expectLastEdit(run);
    await stack.advance(5 * MINUTE);
    const earlier = (await stack.reasons("web")).length;
    resizeOutside(stack, id, to);
    await stack.advance(4 * MINUTE);
    expect(stack.live()).toMatchObject([{ id, targetCapacity: ends }]);
    expect(condition(await stack.get("web"), "Drifted")?.status).toBe(drifted);
    expect((await stack.reasons("web")).slice(earlier)).toContain("Drifted");
  });
});
