import type { Filter, GetProductsCommandInput, Pricing } from "@aws-sdk/client-pricing";
import { expect, test } from "vitest";
import { CATALOGUE } from "../../src/simulator/catalogue.ts";
import { start, TEMPLATE } from "./harness.ts";

const LINUX = {
  regionCode: "us-east-1",
  operatingSystem: "Linux",
  preInstalledSw: "NA",
  capacitystatus: "Used",
  marketoption: "OnDemand",
  tenancy: "Shared",
};

function terms(fields: Record<string, string | undefined>): Filter[] {
  return Object.entries(fields).flatMap(([Field, Value]) => (Value ? [{ Type: "TERM_MATCH", Field, Value }] : []));
}

async function prices(pricing: Pricing, Filters: Filter[], MaxResults?: number) {
  const found: [string, number][] = [];
  let NextToken: string | undefined;
  do {
    const page = await pricing.getProducts({ ServiceCode: "AmazonEC2", Filters, MaxResults, NextToken });
    for (const text of page.PriceList as string[]) {
      const { product, terms } = JSON.parse(String(text));
      const [term] = Object.values<{ priceDimensions: object }>(terms.OnDemand);
      const [rate] = Object.values(term?.priceDimensions ?? {});
      found.push([product.attributes.instanceType, Number(rate.pricePerUnit.USD)]);
    }
    NextToken = page.NextToken;
  } while (NextToken);
  return found;
}

test("the listed price is the one that a fleet's On-Demand budget is held against", async () => {
  const { pricing, launch, describe } = await start();
  const [[, price] = ["", 0]] = await prices(pricing, terms({ ...LINUX, instanceType: "m5.large" }));
  const onDemand = {
    TargetCapacity: 5,
    OnDemandTargetCapacity: 5,
    LaunchTemplateConfigs: [{ LaunchTemplateSpecification: TEMPLATE }],
  };
  const bought = async (budget: number) =>
    (await describe(await launch({ ...onDemand, OnDemandMaxTotalPrice: `${budget}` }))).FulfilledCapacity;
  expect([await bought(3 * price), await bought(3 * price - 0.001)]).toEqual([3, 2]);
});

test("the usual filters leave one product a type, over any number of pages", async () => {
  const { pricing, simulator } = await start();
  expect((await prices(pricing, terms(LINUX), 30)).map(([type]) => type).sort()).toEqual([...CATALOGUE].sort());
  expect(simulator.counts.GetProducts).toBe(3);
});

test.each(["operatingSystem", "preInstalledSw", "capacitystatus", "marketoption", "tenancy"])(
  "without a filter on %s, a type has several prices",
  async (field) => {
    const found = await prices((await start()).pricing, terms({ ...LINUX, instanceType: "c5.large", [field]: "" }));
    expect(new Set(found.map(([, price]) => price)).size).toBeGreaterThan(1);
  },
);

test("a named type need not be in the catalogue, bare metal is dedicated, and another Region has nothing", async () => {
  const { pricing } = await start();
  const named: Filter = { Type: "ANY_OF", Field: "instanceType", Value: "m7i.large,m5.metal,nonsense" };
  expect(await prices(pricing, [...terms(LINUX), named])).toEqual([["m7i.large", 0.096]]);
  expect(await prices(pricing, [...terms({ ...LINUX, tenancy: "Dedicated" }), named])).toContainEqual([
    "m5.metal",
    4.608,
  ]);
  expect(await prices(pricing, terms({ regionCode: "eu-west-1" }))).toEqual([]);
});

test.each<[Partial<GetProductsCommandInput>, string]>([
  [{ MaxResults: 101 }, "InvalidParameterException"],
  [{ ServiceCode: undefined }, "InvalidParameterException"],
  [{ Filters: [{ Type: "TERM_MATCH", Field: "tenancy", Value: undefined }] }, "InvalidParameterException"],
  [{ NextToken: "x" }, "InvalidNextTokenException"],
])("%j is refused as %s", async (input, name) => {
  await expect((await start()).pricing.getProducts({ ServiceCode: "AmazonEC2", ...input })).rejects.toMatchObject({
    name,
  });
});

test("requirements give the types of the architectures that are asked for", async () => {
  const { ec2 } = await start();
  const InstanceRequirements = { VCpuCount: { Min: 2, Max: 2 }, MemoryMiB: { Min: 16_384 } };
  const types = async (ArchitectureTypes?: ("arm64" | "x86_64")[]) =>
    (
      await ec2.getInstanceTypesFromInstanceRequirements({
        ArchitectureTypes,
        VirtualizationTypes: ["hvm"],
        InstanceRequirements,
      })
    ).InstanceTypes?.map(({ InstanceType }) => InstanceType);
  expect(await types(["x86_64"])).toEqual(["r5.large", "r6a.large", "r6i.large"]);
  expect(await types(["arm64"])).toEqual(["r7g.large"]);
  await expect(types()).rejects.toMatchObject({ name: "MissingParameter" });
});
