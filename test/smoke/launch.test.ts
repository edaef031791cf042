import { describe, expect, onTestFinished, test } from "vitest";
import { Spotkeeper } from "../../src/client/index.ts";
import { startLocalStack } from "../../src/local/index.ts";
import type { Behaviour, Simulator } from "../../src/simulator/index.ts";
import { connectAws } from "../../src/smoke/connect.ts";
import { MOST_INSTANCES } from "../../src/smoke/cost.ts";
import { exitCodeOf, type Report, smoke } from "../../src/smoke/smoke.ts";
import { cli } from "../cli/cli.ts";
import { GROUP, HOUR } from "../simulator/harness.ts";
import { AMI, ROLE } from "../support/fleets.ts";

const AT_ONCE = {
  activationMs: 0,
  launchMs: 0,
  modifyMs: 0,
  terminateMs: 0,
  pendingMs: 0,
  bootMs: 0,
  targetDrainMs: 0,
};

async function localStack(behaviour: Partial<Behaviour> = {}) {
  const simulator = {
    timings: AT_ONCE,
    behaviour: { lowPriceShowsAs: "error", assumeTemplatesExist: false, ...behaviour },
  } as const;
  const stack = await startLocalStack({ port: 0, ec2Port: 0, simulator });
  onTestFinished(() => stack.close());
  const argv = ["smoke", "--role", ROLE, "--ami", AMI, "--endpoint", stack.url, "--ec2-endpoint", stack.ec2Url];
  return { stack, simulator: stack.simulator, argv: [...argv, "--launch", "--patience", "1"] };
}

const billed = (simulator: Simulator) =>
  simulator.instances().filter(({ state }) => ["pending", "running"].includes(state));
const leftIn = (simulator: Simulator) => [
  ...billed(simulator),
  ...simulator.fleets().filter(({ state }) => !["cancelled", "cancelled_terminating"].includes(state)),
  ...(simulator.call("DescribeLaunchTemplates", {}).LaunchTemplates ?? []),
];
const valuesIn = ({ findings }: Report) => Object.fromEntries(findings.map((one) => [one.switch, one.value]));

describe("smoke --launch", () => {
  const ON_DEMAND = ["fulfilledIncludesOnDemand", "tagsOnDemandWithFleet", "scaleInEndsOnDemand"];

  test.each([true, false])("falls back, hands back and rolls out when the On-Demand points are %s", async (side) => {
    const behaviour = Object.fromEntries(ON_DEMAND.map((name) => [name, side]));
    const { simulator, argv } = await localStack(behaviour);
    let most = 0;
    simulator.onChange(() => {
      most = Math.max(most, billed(simulator).length);
    });
    const { code, stderr, json } = await cli([...argv, "--json", "--target-group", GROUP]);
    expect(stderr).toMatch(
      /up to about \$0\.08.*ok {2}fall back.*ok {2}hand back.*ok {2}roll out.*Simulator: .*Passed/s,
    );
    expect([code, json()]).toMatchObject([0, { outcome: "passed", error: null, left_behind: [] }]);
    expect(valuesIn(json())).toMatchObject({ ...behaviour, fleetRegistersAgain: false });
    expect([most, leftIn(simulator)]).toEqual([MOST_INSTANCES, []]);
  });

  test("says that there was no fallback when a fleet in error launches no On-Demand", async () => {
    const { simulator, argv } = await localStack({ launchesOnDemandInError: false });
    const { code, stdout } = await cli([...argv, "--yes"], { terminal: true });
    expect(stdout).toMatch(/no fallback, and so no hand-back.*ok {2}roll out.*launchesOnDemandInError = false/s);
    expect([code, leftIn(simulator)]).toEqual([0, []]);
  });

  test("states the cost on a terminal, and takes no for an answer", async () => {
    const { simulator, argv } = await localStack();
    simulator.resetCalls();
    const { code, stderr } = await cli(argv, { terminal: true, stdin: "n\n" });
    expect([code, stderr]).toEqual([1, expect.stringMatching(/\$0\.08.*Launch them\? \[y\/N\].*Cancelled/s)]);
    expect(simulator.counts.RequestSpotFleet).toBeUndefined();
  });

  test("refuses a target group that is in use", async () => {
    const { simulator, argv } = await localStack();
    const SpotFleetRequestConfig = {
      ...{
        IamFleetRole: ROLE,
        TargetCapacity: 1,
        LaunchSpecifications: [{ ImageId: AMI, InstanceType: "m5.large" as const }],
      },
      LoadBalancersConfig: { TargetGroupsConfig: { TargetGroups: [{ Arn: GROUP }] } },
    };
    simulator.call("RequestSpotFleet", { SpotFleetRequestConfig });
    const { code, stdout } = await cli([...argv, "--target-group", GROUP]);
    expect([code, stdout]).toEqual([1, expect.stringMatching(/has targets.*Nothing was created/)]);
  });
});

describe("a run that is cut short while instances are billed", () => {
  async function cutShort(cut: (simulator: Simulator, interrupt: AbortController) => void, cleanUpTimeoutMs = 60_000) {
    const { stack, simulator } = await localStack();
    const interrupt = new AbortController();
    const say = (line: string) => {
      if (!line.includes("Spot and On-Demand instances")) return;
      expect(billed(simulator)).toHaveLength(2);
      cut(simulator, interrupt);
    };
    const aws = await connectAws({ endpoint: stack.url, ec2Endpoint: stack.ec2Url });
    const clock = { now: Date.now, sleep: (ms: number) => new Promise<void>((wake) => setTimeout(wake, ms)) };
    const lab = { smallType: "t3.micro", patienceMs: 1000, expiresAt: new Date(Date.now() + HOUR), clock };
    const report = await smoke(
      { ...aws, client: new Spotkeeper({ endpoint: stack.url }), name: "smoke-cut", say },
      { role: ROLE, ami: AMI, instanceType: "m5.large", lab },
      { deadline: new AbortController().signal, interrupted: interrupt.signal, cleanUpTimeoutMs },
    );
    return { simulator, report };
  }

  test("cleans up after Ctrl-C, and reports what it had seen", async () => {
    const { simulator, report } = await cutShort((_, interrupt) => interrupt.abort());
    expect([exitCodeOf(report), leftIn(simulator)]).toEqual([130, []]);
    expect(valuesIn(report)).toMatchObject({ launchesOnDemandInError: true, scaleInEndsOnDemand: null });
  });

  test("names all that is left after an error, when EC2 refuses every write", async () => {
    const action = [
      "ModifySpotFleetRequest",
      "CancelSpotFleetRequests",
      "TerminateInstances",
      "DeleteLaunchTemplate",
    ] as const;
    const { simulator, report } = await cutShort(
      ({ control }) => control.addFault({ action: [...action], code: "UnauthorizedOperation" }),
      300,
    );
    expect([exitCodeOf(report), report.outcome]).toEqual([2, "failed"]);
    const ids = [
      simulator.fleets().at(-1)?.id,
      ...billed(simulator).map(({ id }) => id),
      "--launch-template-name smoke-cut",
    ];
    expect(ids.filter((id) => !report.left_behind.join().includes(String(id)))).toEqual([]);
  });
});
