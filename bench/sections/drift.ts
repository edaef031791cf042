import { sum } from "../../src/lib/collections.ts";
import type { Action, Simulator } from "../../src/simulator/index.ts";
import { type Context, ensure, type Result } from "../section.ts";
import { startPopulation } from "../support/population.ts";
import { callCount, type Stack, withStack } from "../support/stack.ts";
import { count, listCounts } from "../support/tables.ts";

const TABLE_WRITE = /^dynamodb:(Put|Update|Delete|BatchWrite|TransactWrite)/;

interface Scan {
  fleets: number;
  calls: number;
  byAction: Record<string, number | undefined>;
  /** What it takes to list the fleets, their instances, the Spot requests and the scaling once each. */
  pages: number;
  executions: number;
  writes: number;
  readUnits: number;
}

/** At the page sizes that the scan asked for. Every instance of a fleet has a Spot request. */
function pagesToList(simulator: Simulator): number {
  const pages = (listing: Action, items: number): number => {
    const input = simulator.calls.find(({ action }) => action === listing)?.input;
    return input && "MaxResults" in input && input.MaxResults ? Math.ceil(items / input.MaxResults) : 0;
  };
  const instances = simulator.instances().length;
  const { targets } = simulator.control.scaling();
  const policies = targets.flatMap((target) => target.policies);
  return (
    pages("DescribeSpotFleetRequests", simulator.fleets().length) +
    pages("DescribeInstances", instances) +
    // Those that EC2 has taken back.
    1 +
    pages("DescribeSpotInstanceRequests", instances) +
    // AWS's largest pages: 50 targets, and 10 policies. Scheduled actions are listed only if there is a target.
    (targets.length === 0 ? 1 : Math.ceil(targets.length / 50) + Math.ceil(policies.length / 10) + 1)
  );
}

async function countScan(stack: Stack, fleets: number): Promise<Scan> {
  const { simulator, cloud } = stack;
  stack.resetCounts();
  await stack.scan();
  await stack.untilIdle();
  const actions = Object.values(cloud.usage.functions).flatMap((used) => Object.entries(used.actions));
  return {
    fleets,
    calls: callCount(simulator),
    byAction: { ...simulator.counts },
    pages: pagesToList(simulator),
    executions: cloud.usage.executions,
    writes: sum(actions.filter(([action]) => TABLE_WRITE.test(action)).map(([, calls]) => calls)),
    readUnits: cloud.usage.readUnits,
  };
}

function countAutoscaledScan(fleets: number): Promise<Scan> {
  const policy = { predefined_metric_type: "EC2SpotFleetRequestAverageCPUUtilization", target_value: 50 };
  return withStack({}, async (stack) => {
    const growTo = await startPopulation(stack, {
      autoscaling: { min_capacity: 1, max_capacity: 9, target_tracking: [policy] },
    });
    const scan = await countScan(stack, (await growTo(fleets)).length);
    ensure(stack.simulator.control.scaling().targets.length === fleets, "Not every fleet is autoscaled.");
    return scan;
  });
}

export async function drift({ quick, facts }: Context): Promise<Result> {
  const scaled = await countAutoscaledScan(quick ? 100 : 1000);
  return withStack({}, async (stack) => {
    const growTo = await startPopulation(stack);
    const few = await countScan(stack, (await growTo(10)).length);
    const many = await countScan(stack, (await growTo(quick ? 100 : 1000)).length);

    const Resources = stack.simulator
      .instances()
      .slice(-1)
      .map(({ id }) => id);
    stack.simulator.call("DeleteTags", { Resources, Tags: [{ Key: "service" }] });
    const disturbed = await countScan(stack, many.fleets);
    ensure(disturbed.executions > 0, "The scan missed a tag removed from an instance, so its quiet proves nothing.");

    const peerCalls = facts.peerCallsPerFleet;
    return {
      verdicts: [
        {
          work: `Drift check, ${count(many.fleets)} quiet fleets`,
          ours: `calls: ${many.calls}, for ${many.pages} pages; executions: ${many.executions}; table writes: ${many.writes}`,
          peer: peerCalls === undefined ? undefined : `${count(peerCalls)} EC2 calls a fleet`,
          target: "one describe a page; no call, execution or write per fleet",
          met: many.calls <= many.pages && many.executions === 0 && many.writes <= few.writes,
        },
        {
          work: `Drift check, ${count(scaled.fleets)} quiet autoscaled fleets`,
          ours: `calls: ${scaled.calls}, for ${scaled.pages} pages; executions: ${scaled.executions}; table writes: ${scaled.writes}`,
          target: "one describe a page; no call, execution or write per fleet",
          met: scaled.calls <= scaled.pages && scaled.executions === 0 && scaled.writes <= few.writes,
        },
      ],
      tables: [
        [few, many, scaled].map((scan) => ({
          "Quiet fleets": scan.fleets,
          Calls: listCounts(scan.byAction),
          Executions: scan.executions,
          "Table writes": scan.writes,
          "Read units": scan.readUnits,
        })),
      ],
      notes: [
        "These calls also check the instances' tags: with one tag removed from one instance, the next scan found it.",
        "OpenTofu's drift check is its `plan`, so its figure is from the plan of many fleets.",
      ],
      data: { few, many, disturbed, scaled },
    };
  });
}
