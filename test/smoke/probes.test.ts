import { describe, expect, test } from "vitest";
import type { Behaviour, SimulatorOptions } from "../../src/simulator/index.ts";
import { costOf } from "../../src/smoke/cost.ts";
import { createTemplate, type Lab } from "../../src/smoke/lab.ts";
import { type Answers, findingLines, findingsOf } from "../../src/smoke/points.ts";
import { runProbes } from "../../src/smoke/probes.ts";
import { counting, spending } from "../../src/smoke/verdicts.ts";
import { AMI, GROUP, HOUR, ROLE, START, start } from "../simulator/harness.ts";

const USUAL = {
  fulfilledIncludesOnDemand: true,
  tagsOnDemandWithFleet: true,
  scaleInEndsOnDemand: true,
  launchesOnDemandInError: true,
  fleetRegistersAgain: false,
  errorLingersMs: 0,
  modifyKeepsExcessPolicy: true,
  spentRequestFleet: "cancelled",
  describeTagsFindsFleets: true,
} as const;
const OTHER: [keyof typeof USUAL, unknown][] = [
  ["fulfilledIncludesOnDemand", false],
  ["tagsOnDemandWithFleet", false],
  ["scaleInEndsOnDemand", false],
  ["launchesOnDemandInError", false],
  ["fleetRegistersAgain", true],
  ["errorLingersMs", 20_000],
  ["modifyKeepsExcessPolicy", false],
  ["spentRequestFleet", "active"],
  ["describeTagsFindsFleets", false],
];

interface Arrangement extends Partial<Lab> {
  timings?: SimulatorOptions["timings"];
  prepare?(control: Awaited<ReturnType<typeof start>>["control"]): void;
}

async function probe(behaviour: Partial<Behaviour>, { timings, prepare, ...settings }: Arrangement = {}) {
  const { ec2, elb, pass, simulator } = await start({
    behaviour: { lowPriceShowsAs: "error", ...behaviour },
    timings: { targetDrainMs: 15_000, ...timings },
  });
  prepare?.(simulator.control);
  let now = 0;
  const sleep = async (ms: number) => {
    now += ms;
    pass(ms);
  };
  const lab: Lab = {
    ...{ ec2, elb, name: "smoke-test", say: () => undefined, role: ROLE, ami: AMI, smallType: "t3.micro" },
    ...{ targetGroup: GROUP, patienceMs: 30_000, expiresAt: new Date(START + HOUR), clock: { now: () => now, sleep } },
    made: { template: false, fleetIds: [] },
    signal: new AbortController().signal,
    ...settings,
  };
  const answers: Answers = {};
  await runProbes(lab, await createTemplate(lab), answers);
  expect(simulator.instances().filter(({ state }) => state === "running")).toEqual([]);
  return Object.fromEntries(findingsOf(answers).map((finding) => [finding.switch, finding.value]));
}

describe("the report follows the truth", () => {
  test("on the usual side of every point", async () => {
    expect(await probe(USUAL)).toEqual(USUAL);
  });

  test.each(OTHER)("when %s is %s", async (name, value) => {
    expect(await probe({ [name]: value })).toEqual({ ...USUAL, [name]: value });
  });

  test.each([USUAL, Object.fromEntries(OTHER)])("through stale reads and late ids and tags (%#)", async (side) => {
    const timings = { staleReadMs: 6_000, visibilityLagMs: 6_000, launchMs: 8_000, pendingMs: 6_000 };
    const found = await probe({ ...side, automaticTagLagMs: 20_000 }, { timings });
    expect(found).toEqual({ ...side, errorLingersMs: expect.any(Number) });
  });
});

describe("the report does not guess", () => {
  const NO_SHORTAGE = { launchesOnDemandInError: null, errorLingersMs: null };

  test.each<{ when: string; behaviour?: Partial<Behaviour>; arrangement?: Arrangement; unknown: object }>([
    { when: "a low price is no error", behaviour: { lowPriceShowsAs: "information" }, unknown: NO_SHORTAGE },
    {
      when: "Spot is cheaper than the cap",
      arrangement: { prepare: (control) => control.setPrice("t3.micro", 0.0005) },
      unknown: NO_SHORTAGE,
    },
    { when: "the error outlasts our patience", behaviour: { errorLingersMs: HOUR }, unknown: { errorLingersMs: null } },
    {
      when: "there is no target group",
      arrangement: { targetGroup: undefined },
      unknown: { fleetRegistersAgain: null },
    },
    {
      when: "a target is back before it is seen to leave",
      behaviour: { fleetRegistersAgain: true },
      arrangement: { timings: { targetDrainMs: 0 } },
      unknown: { fleetRegistersAgain: null },
    },
    {
      when: "no Spot is to be had",
      arrangement: { prepare: (control) => void control.emptyPools() },
      unknown: { errorLingersMs: null, spentRequestFleet: null },
    },
  ])("when $when", async ({ behaviour = {}, arrangement, unknown }) => {
    expect(await probe(behaviour, arrangement)).toEqual({ ...USUAL, ...unknown });
  });

  test("when nothing launches at all", async () => {
    const found = await probe({}, { prepare: (control) => control.registerImage(AMI, { missing: true }) });
    const known = Object.keys(found).filter((name) => found[name] !== null);
    expect(known).toEqual(["modifyKeepsExcessPolicy", "describeTagsFindsFleets"]);
  });

  test("from a reading that fits neither side", () => {
    const one = [{}] as never[];
    const config = { FulfilledCapacity: 1, OnDemandFulfilledCapacity: 0 };
    expect(counting({ config, spot: one, onDemand: one })?.value).toBeNull();
    expect(spending({ state: "failed", config, spot: [], onDemand: [] }, "")?.value).toBeNull();
  });
});

test.each([
  [true, "Yes", " = true"],
  [20_000, "About 20 s", " = 20000"],
  ["active", "It is active", ' = "active"'],
  [null, "Could not tell", ""],
] as const)("a finding of %s reads as %s", (value, words, setting) => {
  const lines = findingLines({ question: "Q?", switch: "errorLingersMs", value, saw: "Seen." });
  expect(lines).toEqual(["Q?", `  ${words}. Seen.`, `  Simulator: errorLingersMs${setting}`]);
});

test.each([
  ["t3.micro", "90 minutes: up to about $0.08"],
  ["t4g.small", "90 minutes: up to 4.5 instance-hours"],
])("the cost of %s is stated as far as it is known", (type, words) => {
  expect(costOf(type, 1.5 * HOUR)).toContain(words);
});
