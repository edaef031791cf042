import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { Agenda } from "../../src/simulator/agenda.ts";
import { type Change, createSimulator, type Simulator } from "../../src/simulator/index.ts";
import { type Config, fleetConfig, HOUR, START } from "./harness.ts";

afterEach(() => void vi.useRealTimers());

function request(simulator: Simulator, config?: Config) {
  return simulator.call("RequestSpotFleet", { SpotFleetRequestConfig: fleetConfig(config) })
    .SpotFleetRequestId as string;
}

test("fake timers installed later drive it, with one timer when something is due and none otherwise", () => {
  const simulator = createSimulator();
  vi.useFakeTimers({ now: START });
  const subTypes: unknown[] = [];
  simulator.onEvent(
    (event) => event["detail-type"] === "EC2 Spot Fleet State Change" && subTypes.push(event.detail["sub-type"]),
  );
  const id = request(simulator, { ValidUntil: new Date(START + 2400 * HOUR) });
  expect(vi.getTimerCount()).toBe(1);
  vi.advanceTimersByTime(1000);
  simulator.call("CancelSpotFleetRequests", { SpotFleetRequestIds: [id], TerminateInstances: true });
  vi.advanceTimersByTime(1200);
  expect(subTypes).toEqual(["submitted", "active", "progress", "cancelled_terminating", "cancelled"]);
  expect(vi.getTimerCount()).toBe(0);
});

test("an expiry beyond the longest possible timeout still comes on time", () => {
  vi.useFakeTimers({ now: START });
  const simulator = createSimulator();
  const expiries: string[] = [];
  simulator.onEvent((event) => event.detail["sub-type"] === "expired" && expiries.push(event.time));
  request(simulator, { ValidUntil: new Date("2031-01-01T00:00:00Z") });
  vi.runAllTimers();
  expect(expiries).toEqual(["2031-01-01T00:00:00Z"]);
});

test("one seed gives one history, and another seed other ids", () => {
  const play = (seed: number) => {
    vi.useFakeTimers({ now: START });
    const simulator = createSimulator({ seed });
    request(simulator);
    vi.runAllTimers();
    return simulator.instances();
  };
  expect(play(7)).toEqual(play(7));
  expect(play(8)[0]?.id).not.toBe(play(7)[0]?.id);
});

test("neither an input nor an answer shares anything with the simulator", () => {
  const simulator = createSimulator();
  const ValidUntil = new Date("2100-01-01T00:00:00Z");
  request(simulator, { ValidUntil });
  const read = () =>
    simulator.call("DescribeSpotFleetRequests", {}).SpotFleetRequestConfigs?.[0]?.SpotFleetRequestConfig;
  ValidUntil.setTime(0);
  read()?.LaunchSpecifications?.pop();
  expect(read()).toMatchObject({ ValidUntil: new Date("2100-01-01T00:00:00Z"), LaunchSpecifications: [{}] });
  simulator.close();
});

test("a change listener hears of writes and transitions, not reads, and may call back in", () => {
  vi.useFakeTimers({ now: START });
  const simulator = createSimulator();
  const heard: [Change["cause"], unknown][] = [];
  simulator.onChange(({ cause, fleetIds: [id = ""] }) => heard.push([cause, simulator.fleet(id)?.state]));
  request(simulator);
  simulator.call("DescribeSpotFleetRequests", {});
  vi.runAllTimers();
  expect(heard).toEqual([
    ["RequestSpotFleet", "submitted"],
    ["time", "active"],
    // Its instances start to run, finish booting and join ECS.
    ["time", undefined],
    ["time", undefined],
    ["time", undefined],
  ]);
});

test("the agenda hands out each resource once, at its earliest time, in order", () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.nat(40), fc.nat(100)), { maxLength: 200, size: "max" }), (appointments) => {
      const agenda = new Agenda();
      const earliest = new Map<number, number>();
      for (const [id, at] of appointments) {
        agenda.add(String(id), at);
        earliest.set(id, Math.min(at, earliest.get(id) ?? at));
      }
      const times = [];
      for (let due = agenda.takeDue(100); due; due = agenda.takeDue(100)) times.push(due.at);
      expect(times).toEqual([...earliest.values()].sort((a, b) => a - b));
    }),
    { seed: 1 },
  );
});
