// The prices of a past period: Spot as EC2 recorded them, and On-Demand as they are today.
import pMap from "p-map";
import type { Ec2 } from "../../aws/ec2.ts";
import type { PriceBook } from "../../aws/price-book.ts";
import { describeSpotPriceHistory, type SpotPrice } from "../../aws/prices.ts";
import { chunks, distinct, groupBy } from "../../lib/collections.ts";
import type { Market, Prices } from "../../model/prices.ts";
import { type PoolName, poolKey } from "../../model/usage.ts";
import { describeError } from "../../runtime/log.ts";
import type { Ports } from "../../store/ports.ts";
import { noPrice } from "../cost/estimate.ts";

export type RatePorts = Pick<Ports, "log" | "now"> & { ec2: Ec2; prices: PriceBook };

export interface Rates {
  /** By pool, oldest first. */
  spot: ReadonlyMap<string, readonly Pick<SpotPrice, "since" | "hourlyUsd">[]>;
  today: Prices;
  /** By instance type: why its Spot prices were not read. */
  unread: ReadonlyMap<string, string>;
}

/** Ninety days of them take a few pages. */
const TYPES_PER_READ = 4;

/** Never fails. No read begins after `deadline`, so that there is an answer. */
export async function readRates(
  ports: RatePorts,
  pools: readonly PoolName[],
  since: number,
  deadline: number,
): Promise<Rates> {
  const typesOf = (some: readonly PoolName[]): string[] => distinct(some.map((pool) => pool.instance_type));
  const unread = new Map<string, string>();
  const read = async (types: string[]): Promise<SpotPrice[]> => {
    let why =
      "There was no time to read its Spot prices. EC2 may be throttling: try again, or ask for a shorter period.";
    try {
      if (ports.now() < deadline) return await describeSpotPriceHistory(ports.ec2, types, since);
    } catch (error) {
      ports.log.warn("Could not read Spot prices", { error: describeError(error) });
      why = "EC2 did not give its Spot prices. Try again; the function's log has the cause.";
    }
    for (const type of types) unread.set(type, why);
    return [];
  };
  const [history, today] = await Promise.all([
    pMap(chunks(typesOf(pools.filter(({ lifecycle }) => lifecycle === "spot")), TYPES_PER_READ), read, {
      concurrency: 8,
    }),
    ports.prices.lookUp({ spot: [], "on-demand": typesOf(pools) }),
  ]);
  const spot = groupBy(history.flat(), ({ instanceType, zone }) =>
    poolKey({ instance_type: instanceType, availability_zone: zone, lifecycle: "spot" }),
  );
  return { spot, today, unread };
}

export function whyUnpriced({ today, unread }: Rates, market: Market, pool: PoolName): string {
  const failure = market === "spot" ? unread.get(pool.instance_type) : undefined;
  return failure ?? noPrice(today, market, pool.instance_type, pool.availability_zone).unknown;
}
