import { type _InstanceType, DescribeSpotPriceHistoryCommand } from "@aws-sdk/client-ec2";
import { type Filter, GetProductsCommand, PricingClient } from "@aws-sdk/client-pricing";
import { chunks, groupBy } from "../lib/collections.ts";
import type { Runtime, Services } from "../runtime/runtime.ts";
import { clientSettings } from "./connection.ts";
import { type Ec2, readPages } from "./ec2.ts";

/** A filter's value holds 1,024 characters. */
const TYPES_PER_FILTER = 40;

export interface PriceList {
  /** Absent where the region's partition has no Price List API. */
  client?: Services["pricing"];
  /** The region whose prices are wanted. */
  region: string;
  currency: "USD" | "CNY";
}

interface Product {
  product?: { attributes?: { instanceType?: string } };
  terms?: {
    OnDemand?: Record<string, { priceDimensions?: Record<string, { pricePerUnit?: Record<string, string> }> }>;
  };
}

export interface SpotPrice {
  instanceType: string;
  zone: string;
  hourlyUsd: number;
  /** When it came into force. */
  since: number;
}

/** The Linux prices in force at `now`, one for each type and zone. */
export async function describeSpotPrices(
  ec2: Ec2,
  instanceTypes: readonly string[],
  now: number,
): Promise<SpotPrice[]> {
  const history = await describeSpotPriceHistory(ec2, instanceTypes, now);
  return [...new Map(history.map((price) => [`${price.instanceType} ${price.zone}`, price])).values()];
}

/** Oldest first: those in force at `from`, and every change after it. */
export async function describeSpotPriceHistory(
  ec2: Ec2,
  instanceTypes: readonly string[],
  from: number,
): Promise<SpotPrice[]> {
  const input = {
    InstanceTypes: instanceTypes as _InstanceType[],
    ProductDescriptions: ["Linux/UNIX"],
    StartTime: new Date(from),
    MaxResults: 1000,
  };
  const history = await readPages(
    (NextToken) => ec2.send(new DescribeSpotPriceHistoryCommand({ ...input, NextToken })),
    (answer) => answer.SpotPriceHistory ?? [],
  );
  return history
    .map((price) => ({
      instanceType: price.InstanceType ?? "",
      zone: price.AvailabilityZone ?? "",
      hourlyUsd: Number(price.SpotPrice),
      since: Number(price.Timestamp ?? 0),
    }))
    .filter((price) => price.hourlyUsd > 0)
    .sort((a, b) => a.since - b.since);
}

/** The Price List is served from a few regions, and each has the prices of its whole partition. */
function priceListRegionFor(region: string): string | undefined {
  if (region.startsWith("cn-")) return "cn-northwest-1";
  if (/^(us-gov|eusc)-|-iso/.test(region)) return undefined;
  if (/^(eu|af|il|me)-/.test(region)) return "eu-central-1";
  return region.startsWith("ap-") ? "ap-south-1" : "us-east-1";
}

export function connectPriceList(runtime: Runtime, timeoutMs: number): PriceList {
  let region = runtime.env.AWS_REGION ?? "us-east-1";
  const client = runtime.connect("pricing", (connection) => {
    region = connection.region ?? region;
    const settings = clientSettings(connection, 1, timeoutMs);
    return new PricingClient({ ...settings, region: priceListRegionFor(region) ?? region });
  });
  const currency = region.startsWith("cn-") ? "CNY" : "USD";
  return { client: priceListRegionFor(region) ? client : undefined, region, currency };
}

/** The plain Linux price, by type. Bare metal is listed under dedicated tenancy. */
export async function describeOnDemandPrices(
  { client, region, currency }: PriceList,
  instanceTypes: readonly string[],
): Promise<Map<string, number>> {
  if (!client) return new Map();
  const byTenancy = groupBy(instanceTypes, (type) => (type.includes(".metal") ? "Dedicated" : "Shared"));
  const questions = [...byTenancy].flatMap(([tenancy, types]) =>
    chunks(types, TYPES_PER_FILTER).map((some) => filtersFor(region, tenancy, some)),
  );
  const answers = questions.map((Filters) =>
    readPages(
      (NextToken) => client.send(new GetProductsCommand({ ServiceCode: "AmazonEC2", Filters, NextToken })),
      ({ PriceList = [] }): Product[] => PriceList.map((text: unknown) => JSON.parse(String(text))),
    ),
  );
  return new Map((await Promise.all(answers)).flat().flatMap((product) => hourlyPriceOf(product, currency)));
}

function filtersFor(regionCode: string, tenancy: string, types: readonly string[]): Filter[] {
  const plain = { operatingSystem: "Linux", preInstalledSw: "NA", capacitystatus: "Used", marketoption: "OnDemand" };
  const terms = Object.entries({ regionCode, tenancy, ...plain });
  return [
    ...terms.map(([Field, Value]): Filter => ({ Type: "TERM_MATCH", Field, Value })),
    { Type: "ANY_OF", Field: "instanceType", Value: types.join(",") },
  ];
}

/** A price of 0 is that of a variant which is paid for elsewhere. */
function hourlyPriceOf({ product, terms }: Product, currency: string): [type: string, price: number][] {
  const type = product?.attributes?.instanceType;
  const rates = Object.values(terms?.OnDemand ?? {}).flatMap((term) => Object.values(term.priceDimensions ?? {}));
  const price = rates.map(({ pricePerUnit }) => Number(pricePerUnit?.[currency])).find((amount) => amount > 0);
  return type && price ? [[type, price]] : [];
}
