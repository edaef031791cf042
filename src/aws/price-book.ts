// Spot and On-Demand prices, kept in memory.
import { distinct, groupBy } from "../lib/collections.ts";
import type { Market, Prices } from "../model/prices.ts";
import { describeError, type Log } from "../runtime/log.ts";
import type { Ec2 } from "./ec2.ts";
import { describeOnDemandPrices, describeSpotPrices, type PriceList } from "./prices.ts";

const SPOT_FRESH_MS = 10 * 60_000;
const ON_DEMAND_FRESH_MS = 12 * 3_600_000;
const RETRY_MS = 30_000;
const MAX_TYPES_KEPT = 5_000;

interface Host {
  log: Log;
  now(): number;
}

interface Source<T> {
  name: string;
  freshMs: number;
  /** An old price stands in while a new one cannot be had. */
  isSteady: boolean;
  read(types: string[], now: number): Promise<ReadonlyMap<string, T>>;
}

export class PriceBook {
  private readonly spot: Shelf<ReadonlyMap<string, number>>;
  private readonly onDemand: Shelf<number>;
  private readonly remarks: Pick<Prices, "caveat" | "whyNoOnDemand">;

  constructor(host: Host, ec2: Ec2, priceList: PriceList, spotFreshMs: number = SPOT_FRESH_MS) {
    this.spot = new Shelf(host, {
      name: "Spot",
      freshMs: spotFreshMs,
      isSteady: false,
      async read(types: string[], now: number): Promise<Map<string, Map<string, number>>> {
        const byType = groupBy(await describeSpotPrices(ec2, types, now), (price) => price.instanceType);
        return new Map([...byType].map(([type, all]) => [type, new Map(all.map((one) => [one.zone, one.hourlyUsd]))]));
      },
    });
    this.onDemand = new Shelf(host, {
      name: "On-Demand",
      freshMs: ON_DEMAND_FRESH_MS,
      isSteady: true,
      read: (types) => describeOnDemandPrices(priceList, types),
    });
    this.remarks = {
      caveat: priceList.currency === "USD" ? undefined : `Amounts are in ${priceList.currency}.`,
      whyNoOnDemand: priceList.client ? undefined : `AWS has no Price List API for ${priceList.region}.`,
    };
  }

  /** Never fails: a price that cannot be had is unknown. */
  async lookUp(types: Readonly<Record<Market, readonly string[]>>): Promise<Prices> {
    const [spot, onDemand] = await Promise.all([this.spot.find(types.spot), this.onDemand.find(types["on-demand"])]);
    return { spot, onDemand, ...this.remarks };
  }
}

/** One call is in flight at a time, and serves everyone who asked while the last one ran. */
class Shelf<T> {
  private readonly host: Host;
  private readonly source: Source<T>;
  private readonly known = new Map<string, { value?: T; until: number }>();
  private readonly wanted = new Set<string>();
  private queue: Promise<void> = Promise.resolve();

  constructor(host: Host, source: Source<T>) {
    this.host = host;
    this.source = source;
  }

  async find(instanceTypes: readonly string[]): Promise<Map<string, T>> {
    const types = distinct(instanceTypes);
    const stale = types.filter((type) => this.isStale(type));
    if (stale.length > 0) {
      for (const type of stale) this.wanted.add(type);
      this.queue = this.queue.then(() => this.fetchWanted());
      await this.queue;
    }
    const values = types.map((type) => [type, this.known.get(type)?.value] as const);
    return new Map(values.filter((entry): entry is [string, T] => entry[1] !== undefined));
  }

  private isStale(type: string): boolean {
    return (this.known.get(type)?.until ?? 0) <= this.host.now();
  }

  private async fetchWanted(): Promise<void> {
    const { name, freshMs, isSteady, read } = this.source;
    const types = [...this.wanted].filter((type) => this.isStale(type));
    this.wanted.clear();
    if (types.length === 0) return;
    if (this.known.size > MAX_TYPES_KEPT) this.known.clear();
    const now = this.host.now();
    try {
      const found = await read(types, now);
      for (const type of types) this.known.set(type, { value: found.get(type), until: now + freshMs });
    } catch (error) {
      this.host.log.warn(`Could not read ${name} prices`, { error: describeError(error) });
      for (const type of types)
        this.known.set(type, { value: isSteady ? this.known.get(type)?.value : undefined, until: now + RETRY_MS });
    }
  }
}
