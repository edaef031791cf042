import { expect, test } from "vitest";
import { diffSpecs, fromFleetConfig, parseSpec, removesReportedDefault, toFleetConfig } from "../../src/spec/index.ts";

const ROLE = "arn:aws:iam::111122223333:role/fleet";
const SIZE = { vcpu_count: { min: 2 }, memory_mib: { min: 0 } };

function written(requirements) {
  const parsed = parseSpec("fleet", {
    iam_fleet_role: ROLE,
    target_capacity: 1,
    launch_template_config: {
      launch_template_specification: { name: "web", version: 1 },
      overrides: { instance_requirements: { ...SIZE, ...requirements } },
    },
  });
  if (!parsed.ok) throw new Error(JSON.stringify(parsed.faults));
  return parsed.spec;
}

function reported(requirements) {
  const InstanceRequirements = { VCpuCount: { Min: 2, Max: 0 }, MemoryMiB: { Min: 0, Max: 0 }, ...requirements };
  const LaunchTemplateSpecification = { LaunchTemplateName: "web", Version: "1" };
  const LaunchTemplateConfigs = [{ LaunchTemplateSpecification, Overrides: [{ InstanceRequirements }] }];
  return fromFleetConfig({ IamFleetRole: ROLE, TargetCapacity: 1, LaunchTemplateConfigs }).spec;
}

test("the 0 that Terraform sends for an omitted maximum reads back as no maximum", () => {
  const live = reported({ AcceleratorCount: { Min: 1, Max: 0 }, MemoryGiBPerVCpu: { Min: 2, Max: 0 } });
  expect(live).toEqual(written({ accelerator_count: { min: 1 }, memory_gib_per_vcpu: { min: 2 } }));
});

test("at most 0 accelerators still means none", () => {
  const live = reported({ AcceleratorCount: { Min: 0, Max: 0 } });
  expect(live).toEqual(written({ accelerator_count: { max: 0 } }));
  expect(live).not.toEqual(written({}));
});

test.each([
  ["spot_max_price_percentage_over_lowest_price", "SpotMaxPricePercentageOverLowestPrice", 100],
  ["on_demand_max_price_percentage_over_lowest_price", "OnDemandMaxPricePercentageOverLowestPrice", 20],
])("%s is sent as written, and only its default counts as filled in by EC2", (name, key, usual) => {
  const config = toFleetConfig(written({ [name]: usual }), { rootDevices: {}, userData: String });
  expect(config.LaunchTemplateConfigs[0].Overrides[0].InstanceRequirements[key]).toBe(usual);

  const excused = (from, to) => diffSpecs(from, to).map(removesReportedDefault);
  expect(excused(reported({ [key]: usual }), written({}))).toEqual([true]);
  expect(excused(reported({ [key]: 55 }), written({}))).toEqual([false]);
  expect(excused(reported({ [key]: usual }), written({ [name]: 55 }))).toEqual([false]);
  expect(excused(reported({}), written({ [name]: usual }))).toEqual([false]);
});
