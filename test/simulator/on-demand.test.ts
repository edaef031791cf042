import { expect, test } from "vitest";
import { start, TEMPLATE } from "./harness.ts";

const MIXED = {
  TargetCapacity: 3,
  OnDemandTargetCapacity: 1,
  LaunchTemplateConfigs: [{ LaunchTemplateSpecification: TEMPLATE }],
};

test.each([
  { behaviour: {}, counted: 3, tagged: 3 },
  { behaviour: { fulfilledIncludesOnDemand: false }, counted: 2, tagged: 3 },
  { behaviour: { tagsOnDemandWithFleet: false }, counted: 3, tagged: 2 },
])("with $behaviour, a fleet of three counts $counted and tags $tagged", async ({ behaviour, counted, tagged }) => {
  const { launch, describe, runningIds, ec2 } = await start({ behaviour });
  const id = await launch(MIXED);
  expect(await describe(id)).toMatchObject({
    activity: "fulfilled",
    FulfilledCapacity: counted,
    OnDemandFulfilledCapacity: 1,
  });
  expect(await runningIds(id)).toHaveLength(tagged);
  expect((await ec2.describeSpotFleetInstances({ SpotFleetRequestId: id })).ActiveInstances).toHaveLength(3);
});
