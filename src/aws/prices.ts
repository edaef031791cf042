import { type _InstanceType, DescribeSpotPriceHistoryCommand } from "@aws-sdk/client-ec2";
import { type Ec2, readPages } from "./ec2.ts";

export interface SpotPrice {
  instanceType: string;
  zone: string;
  hourlyUsd: number;
}

/** The Linux prices in force at `now`, one for each type and zone. */
export async function describeSpotPrices(
  ec2: Ec2,
  instanceTypes: readonly string[],
  now: number,
): Promise<SpotPrice[]> {
  const input = {
    InstanceTypes: instanceTypes as _InstanceType[],
    ProductDescriptions: ["Linux/UNIX"],
    StartTime: new Date(now),
    MaxResults: 1000,
  };
  const history = await readPages(
    (NextToken) => ec2.send(new DescribeSpotPriceHistoryCommand({ ...input, NextToken })),
    (answer) => answer.SpotPriceHistory ?? [],
  );
  const oldestFirst = history.toSorted((a, b) => Number(a.Timestamp ?? 0) - Number(b.Timestamp ?? 0));
  const newest = new Map(oldestFirst.map((price) => [`${price.InstanceType} ${price.AvailabilityZone}`, price]));
  return [...newest.values()]
    .map((price) => ({
      instanceType: price.InstanceType ?? "",
      zone: price.AvailabilityZone ?? "",
      hourlyUsd: Number(price.SpotPrice),
    }))
    .filter((price) => Number.isFinite(price.hourlyUsd));
}
