// Random lives of a fleet. At every look, the status is held against what the simulator knows.
import { expect, test } from "vitest";
import type { Resource } from "../../src/api/model.ts";
import { Random } from "../../src/simulator/random.ts";
import { AMI, cancelOutside, fleet, newStack, OTHER_AMI, resizeOutside, type Stack } from "../support/fleets.ts";
import { BALANCED } from "../support/rollouts.ts";
import { MINUTE, SECOND } from "../support/stack.ts";

const PRICE = 0.05;
// One scan's interval, a poll, and the lag of a read.
const LAG = 95 * SECOND;
const SEEDS = Array.from({ length: Number(process.env.STATUS_SEEDS ?? 5) }, (_, index) => index + 1);

const billedIds = (stack: Stack) =>
  stack.simulator.instances().flatMap(({ id, state }) => (state === "pending" || state === "running" ? id : []));

/** Every state that EC2 has been in lately. The status must lie between them. */
function recordTruth(stack: Stack) {
  const states = [{ from: 0, ids: [] as string[], fulfilled: 0 }];
  stack.simulator.onChange(() => {
    const fulfilled = stack.live().reduce((total, one) => total + one.fulfilledCapacity, 0);
    states.push({ from: Date.now(), ids: billedIds(stack), fulfilled });
  });
  return () => {
    const recent = states.slice(states.findLastIndex(({ from }) => from <= Date.now() - LAG));
    const ever = new Set(recent.flatMap(({ ids }) => ids));
    const always = [...ever].filter((id) => recent.every(({ ids }) => ids.includes(id)));
    return { ever, always, mostFulfilled: Math.max(...recent.map(({ fulfilled }) => fulfilled)) };
  };
}

function checkStatus({ status }: Resource, truth: ReturnType<ReturnType<typeof recordTruth>>, isRead: boolean) {
  const all = [...status.fleets, ...(status.kept ?? [])].flatMap(({ instances = [] }) => instances);
  const listed = all.filter(({ state }) => state === "pending" || state === "running").map(({ id }) => id);
  expect(
    truth.always.filter((id) => !listed.includes(id)),
    "billed, and not listed",
  ).toEqual([]);
  expect(
    listed.filter((id) => !truth.ever.has(id)),
    "listed, and not billed",
  ).toEqual([]);
  const { billed = Number.NaN, stopped = Number.NaN } = status.instances ?? {};
  expect(billed >= truth.always.length && billed <= truth.ever.size, `${billed} are counted`).toBe(true);
  expect(stopped).toBeGreaterThanOrEqual(all.filter(({ state }) => state === "stopped").length);
  expect(status.cost?.hourly_usd).toBeCloseTo(billed * PRICE);
  if (isRead) expect(Date.now() - Date.parse(status.observed_at ?? ""), "the age").toBeLessThanOrEqual(LAG);
  expect(status.stale).toBe(false);
  if (status.verdict?.level === "ok")
    expect(truth.mostFulfilled, "ok").toBeGreaterThanOrEqual(status.capacity?.wanted ?? 0);
  if (
    status.conditions.some(({ type, status }) => type === "Drifted" && status === "True") &&
    status.phase !== "deleting"
  )
    expect(status.differences, "drifted").not.toEqual([]);
}

test.each(SEEDS)("seed %i", async (seed) => {
  const source = new Random(seed);
  const random = () => source.next() / 2 ** 32;
  const pick = <T>(...choices: T[]) => choices[Math.floor(random() * choices.length)] as T;
  const stack = await newStack({ scanIntervalSeconds: 60 });
  const { control } = stack;
  control.setPrice("m5.large", PRICE);
  control.setTimings({
    pendingMs: 5 * SECOND,
    bootMs: 15 * SECOND,
    launchIntervalMs: pick(0, 0, 20 * SECOND),
    targetDrainMs: 20 * SECOND,
  });
  stack.dropEvents(random() < 0.3);
  const truth = recordTruth(stack);

  const fields: Record<string, unknown> = {
    target_capacity: 4,
    wait_for_fulfillment: pick(true, false),
    drift_policy: pick("heal", "heal", "report"),
    instance_interruption_behaviour: pick("terminate", "terminate", "stop"),
    timeouts: { create: "4m" },
    ...pick({}, { ...BALANCED, draining_timeout: "2m" }),
  };
  const launch = { ami: AMI };
  const submit = (edit: object = {}) => stack.put("web", fleet(Object.assign(fields, edit), launch));
  const liveId = () => stack.live()[0]?.id;
  const moves = [
    () => submit({ target_capacity: pick(1, 3, 6) }),
    () => submit({ terminate_instances_on_delete: pick(true, false) }),
    () => [Object.assign(launch, { ami: launch.ami === AMI ? OTHER_AMI : AMI }), submit()][1],
    () => stack.api("POST", "/fleets/web/taint"),
    () => stack.api("POST", `/fleets/web/${pick("pause", "resume", "resume")}`),
    () => stack.api("POST", "/fleets/web/scale", pick<object>({ target_capacity: 2 }, { clear: true })),
    () =>
      stack
        .running()
        .filter((one) => !one.noticed && random() < 0.5)
        .map(({ id }) => control.interrupt(id)),
    () => pick<() => unknown>(control.emptyPools, control.refillPools, control.refillPools)(),
    () =>
      stack
        .live()
        .slice(0, 1)
        .map(({ id }) => cancelOutside(stack, id, pick(true, false))),
    () => stack.live()[0]?.state === "active" && resizeOutside(stack, liveId() ?? "", pick(1, 5)),
  ];
  async function watch(ms: number) {
    for (const end = Date.now() + ms; Date.now() < end; await stack.advance(pick(3, 10, 30) * SECOND)) {
      const { status, body } = await stack.api("GET", "/fleets/web");
      if (status === 404) return;
      checkStatus(body, truth(), body.status.fleets.length > 0 && body.status.observed_at !== null);
    }
  }

  await submit();
  for (let move = 0; move < 8; move++) {
    await watch(pick(5, 40, 150, 300) * SECOND);
    await pick(...moves)();
  }
  await watch(pick(1, 20, 200) * SECOND);

  // From here on EC2 neither launches nor reclaims, so the plan must be exact.
  control.emptyPools();
  await stack.api("POST", "/fleets/web/resume");
  await stack.until(() => stack.simulator.instances().every(({ noticed }) => !noticed));
  const { ends, stays, cost } = (await stack.api("GET", "/fleets/web/delete-plan")).body;
  const present = () =>
    stack.simulator
      .instances()
      .flatMap(({ id, state }) => (state === "terminated" || state === "shutting-down" ? [] : id))
      .sort();
  expect([...ends.instance_ids, ...stays.instance_ids].sort()).toEqual(present());
  const allowCancels = pick(true, false) ? control.failCancels() : () => undefined;
  await stack.api("DELETE", "/fleets/web");
  await watch(4 * MINUTE);
  allowCancels();
  await watch(20 * MINUTE);
  expect([(await stack.api("GET", "/fleets/web")).status, present()]).toEqual([404, stays.instance_ids.sort()]);
  expect(cost.to.hourly_usd).toBeCloseTo(billedIds(stack).length * PRICE);
});
