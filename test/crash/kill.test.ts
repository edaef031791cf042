import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { isSettled } from "../../src/api/settled.ts";
import { unlessMissing } from "../../src/client/errors.ts";
import { collect } from "../../src/client/index.ts";
import { fleet, idOf } from "../support/fleets.ts";
import { type LocalProcess, startLocalProcess } from "./local-process.ts";

const FIRST = fleet();
const LARGER = fleet({ target_capacity: 3 });
const OTHER_TYPE = fleet({}, { instance_type: "c5.large" });
const CANCELLED = { state: "cancelled", type: "m5.large", fulfilled: 0 };
const serving = (type: string, fulfilled: number) => ({ state: "active", type, fulfilled });

/** `spec` is absent for a delete. `leaves` is every fleet that EC2 may have afterwards. */
const JOBS = {
  create: { spec: FIRST, leaves: [serving("m5.large", 2)] },
  resize: { spec: LARGER, leaves: [serving("m5.large", 3)] },
  replacement: { spec: OTHER_TYPE, leaves: [serving("c5.large", 2), CANCELLED] },
  delete: { spec: undefined, leaves: [CANCELLED] },
};
type Job = keyof typeof JOBS;

const WRITES = [
  ["create", "RequestSpotFleet"],
  ["resize", "ModifySpotFleetRequest"],
  ["replacement", "RequestSpotFleet"],
  ["replacement", "CancelSpotFleetRequests"],
  ["delete", "CancelSpotFleetRequests"],
] as const;

let local: LocalProcess;
beforeAll(async () => {
  local = await startLocalProcess();
});
afterAll(() => local.close());

const eventually = <T>(check: () => Promise<T>) => vi.waitFor(check, { timeout: 50_000, interval: 400 });

function begin(name: string, job: Job) {
  const { spec } = JOBS[job];
  return spec ? local.client.fleets.put(name, spec) : local.client.fleets.delete(name);
}

/** Answers the serving fleet's id. */
function converged(name: string, job: Job, leaves: object[] = JOBS[job].leaves) {
  return eventually(async () => {
    const { spec } = JOBS[job];
    const resource = (await unlessMissing(local.client.fleets.get(name)))?.resource;
    expect(resource && isSettled(resource) ? resource.status.phase : resource?.status).toBe(spec && "active");
    const fleets = (await local.fleets(name)).sort((a, b) => `${a.state}`.localeCompare(`${b.state}`));
    expect(fleets).toMatchObject(leaves);
    if (!resource || !spec) return "";
    expect(idOf(resource)).toBe(fleets[0]?.id);
    expect((await local.client.fleets.plan(name, spec)).action).toBe("none");
    return idOf(resource);
  });
}

// One kill catches a resource at each of these points, which saves starting a process for each.
describe("after kill -9 and a restart", () => {
  const points = WRITES.flatMap(([job, action]) =>
    (["before", "after"] as const).map((moment) => ({ job, action, moment, name: `${job}-${moment}-${action}` })),
  );
  const accepted = (Object.keys(JOBS) as Job[]).map((job) => ({ job, name: `${job}-accepted` }));

  beforeAll(async () => {
    const ids = new Map<string, string>();
    const existing = [...points, ...accepted].filter(({ job }) => job !== "create");
    await Promise.all(existing.map(({ name }) => begin(name, "create")));
    for (const { name } of existing) ids.set(name, await converged(name, "create"));

    await Promise.all(
      points.flatMap(({ name, job, action, moment }) => [
        local.hold(action, action === "RequestSpotFleet" ? name : (ids.get(name) ?? ""), moment),
        begin(name, job),
      ]),
    );
    await Promise.all(accepted.map(({ name, job }) => begin(name, job)));
    await local.killAndRestart();
  });

  test.each(points)("a $job that died $moment $action is finished, with no fleet doubled or lost", async (point) => {
    await converged(point.name, point.job);
  });

  test.each(accepted)("a $job that had only just been accepted is carried out", async ({ name, job }) => {
    await converged(name, job);
  });
});

test("a fleet that is killed after each write of its life keeps its history", async () => {
  async function dieAfter(action: string, about: string, start?: () => Promise<unknown>) {
    await Promise.all([local.hold(action, about, "after"), start?.()]);
    await local.killAndRestart();
  }

  await dieAfter("RequestSpotFleet", "web", () => begin("web", "create"));
  const first = await converged("web", "create");

  const cancel = local.hold("CancelSpotFleetRequests", first, "after");
  await dieAfter("RequestSpotFleet", "web", () => begin("web", "replacement"));
  await cancel;
  await local.killAndRestart();
  const second = await converged("web", "replacement");

  expect((await collect(local.client.fleets.revisions("web"))).map((one) => one.generation)).toEqual([1, 2]);
  const sequences = (await collect(local.client.fleets.events("web"))).map((event) => event.sequence);
  expect(sequences).toEqual(sequences.map((_, index) => index + 1));

  await dieAfter("CancelSpotFleetRequests", second, () => begin("web", "delete"));
  await converged("web", "delete", [{ state: "cancelled" }, { state: "cancelled" }]);
  expect((await local.client.status()).orphans).toEqual([]);
});
