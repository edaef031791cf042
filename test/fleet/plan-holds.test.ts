// A plan is held against what applying it then does at EC2, for random pairs of specs with drift or an override between.
import fc from "fast-check";
import { expect, test } from "vitest";
import type { Plan } from "../../src/api/model.ts";
import { runs } from "../fuzz/mutations.ts";
import { cancelOutside, idOf, newStack, resizeOutside, type Stack, templateFleet } from "../support/fleets.ts";
import { MINUTE, SECOND } from "../support/stack.ts";

const PRICES = { spot: 0.1, "on-demand": 0.096 };
const AT_ONCE = 10;

const units = fc.constantFrom(0, 1, 2, 3, 4, 5, 6);
const some = fc.constantFrom(2, 3, 4, 5, 6);
const rarely = <T>(...values: T[]) => fc.constantFrom(undefined, undefined, undefined, ...values);
// Both fire in summer, so neither does while a test runs in January.
const schedules = (inForce: object, other: object) => [
  { cron: "0 0 1 7 *", ...inForce },
  { cron: "0 0 1 6 *", ...other },
];
const bounds = fc.tuple(some, some).map(([a, b]) => ({ min_capacity: Math.min(a, b), max_capacity: Math.max(a, b) }));

const source = fc.oneof(
  { arbitrary: fc.constant({}), weight: 2 },
  fc.constant({ ignore_changes: ["target_capacity"] }),
  units.map((target_capacity) => ({ schedules: schedules({ target_capacity }, { target_capacity: 1 }) })),
  bounds.map((autoscaling) => ({ autoscaling })),
  fc.tuple(bounds, bounds).map(([autoscaling, now]) => ({ autoscaling, schedules: schedules(now, autoscaling) })),
);
const settings = {
  source,
  target_capacity: some,
  on_demand_target_capacity: rarely(1, 2),
  drift_policy: fc.constantFrom("heal", "report"),
  allocation_strategy: fc.constantFrom("lowestPrice", "diversified"),
  spot_max_total_price: rarely("0.25"),
  excess_capacity_termination_policy: rarely("NoTermination"),
  terminate_instances_on_delete: rarely(false),
  tags: rarely({ a: "1" }),
};
const scenario = fc.record({
  before: fc.record(settings),
  edit: fc.record(settings, { requiredKeys: [] }),
  resize: fc.option(fc.constantFrom(2, 3, 5, 8), { freq: 3, nil: undefined }),
  override: fc.oneof({ arbitrary: fc.constant(undefined), weight: 3 }, units),
  cancels: fc.constantFrom(true, ...Array(7).fill(false)),
});

type Scenario = typeof scenario extends fc.Arbitrary<infer T> ? T : never;

const specOf = ({ source, ...fields }: Scenario["before"]) => templateFleet({ ...fields, ...source });

/** From EC2 alone: the target of the fleet that lives, and the price of all that runs. */
function truthOf(stack: Stack, name: string) {
  const fleets = stack.simulator.fleets().filter(({ tags }) => tags["spotkeeper:name"] === name);
  const instances = stack.running().filter(({ fleetId }) => fleets.some(({ id }) => id === fleetId));
  const live = stack.live().filter(({ id }) => fleets.some((one) => one.id === id));
  return {
    target: live.reduce((total, { targetCapacity }) => total + targetCapacity, 0),
    cost: Number(instances.reduce((total, { lifecycle }) => total + PRICES[lifecycle], 0).toFixed(6)),
  };
}

function promiseOf({ target_capacity, cost }: Plan, side: "from" | "to") {
  return { target: target_capacity?.[side], cost: cost[side].hourly_usd };
}

/** Fleets that are still at work by then show as a broken promise. */
async function settleAll(stack: Stack) {
  for (let round = 0; round < 2; round++) {
    await stack.advance(1.5 * MINUTE);
    await stack.scan();
  }
  await stack.advance(20 * SECOND);
}

const scenarios = fc.sample(scenario, runs(3 * AT_ONCE));
const batches = Array.from({ length: scenarios.length / AT_ONCE }, (_, index) => index);

test.each(batches)(
  "a plan's capacity and cost are what runs before and after it is applied, batch %i",
  async (batch) => {
    const stack = await newStack();
    stack.control.setPrice("m5.large", PRICES.spot);
    const named = scenarios
      .slice(batch * AT_ONCE, (batch + 1) * AT_ONCE)
      .map((one, at) => ({ name: `f${at}`, ...one }));

    for (const { name, before } of named) await stack.put(name, specOf(before));
    await settleAll(stack);
    for (const { name, override } of named)
      if (override !== undefined) await stack.api("POST", `/fleets/${name}/scale`, { target_capacity: override });
    await stack.advance(1.5 * MINUTE);
    for (const { name, resize, cancels } of named) {
      const id = idOf(await stack.get(name));
      if (cancels) cancelOutside(stack, id);
      else if (resize !== undefined) resizeOutside(stack, id, resize);
    }
    await settleAll(stack);

    const planned = [];
    for (const one of named) {
      const spec = specOf({ ...one.before, ...one.edit });
      const { id: oldId } = (await stack.get(one.name)).status;
      planned.push({ one, spec, oldId, plan: await stack.plan(one.name, spec), was: truthOf(stack, one.name) });
    }
    const earlier = stack.sent("ModifySpotFleetRequest").length;
    for (const { one, spec } of planned) await stack.put(one.name, spec);
    await settleAll(stack);
    const resized = stack.sent("ModifySpotFleetRequest").slice(earlier);

    for (const { one, oldId, plan, was } of planned) {
      const { capacity, phase } = (await stack.get(one.name)).status;
      const [to, is] = [promiseOf(plan, "to"), truthOf(stack, one.name)];
      // A resize of the old fleet races its cancel, so for the instances that it leaves the plan gives the most.
      const isKept =
        plan.action === "replace" && { ...one.before, ...one.edit }.terminate_instances_on_delete === false;
      if (isKept && resized.some(({ SpotFleetRequestId }) => SpotFleetRequestId === oldId))
        to.cost = Math.min(to.cost ?? 0, is.cost);
      const staysCancelled = plan.action !== "create" && one.cancels && is.target === 0 && phase === "failed";
      expect.soft({ was, is, capacity, phase }, fc.stringify(one)).toMatchObject({
        was: promiseOf(plan, "from"),
        is: to,
        capacity: { wanted: plan.capacity?.wanted, source: plan.capacity?.source },
        phase: staysCancelled ? "failed" : "active",
      });
    }
  },
);
