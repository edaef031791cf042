import type { Ec2 } from "../../aws/ec2.ts";
import { describeSpotPrices, type SpotPrice } from "../../aws/prices.ts";
import { distinct, groupBy } from "../../lib/collections.ts";
import { describeError } from "../../runtime/log.ts";
import type { Ports } from "../../store/ports.ts";

/** By instance type. A type with no known price has an empty list. */
export type Prices = ReadonlyMap<string, readonly SpotPrice[]>;

const FRESH_MS = 10 * 60_000;
const RETRY_MS = 30_000;
const MAX_TYPES_KEPT = 5_000;

/** Spot prices, kept in memory. One call is in flight at a time, and serves everyone who asked while the last one ran. */
export class PriceBook {
  private readonly ports: Ports;
  private readonly ec2: Ec2;
  private readonly known = new Map<string, { prices: SpotPrice[]; until: number }>();
  private readonly wanted = new Set<string>();
  private queue: Promise<void> = Promise.resolve();

  constructor(ports: Ports, ec2: Ec2) {
    this.ports = ports;
    this.ec2 = ec2;
  }

  /** Never fails: a price that cannot be had is unknown. */
  async lookUp(instanceTypes: readonly string[]): Promise<Prices> {
    const stale = distinct(instanceTypes).filter((type) => this.isStale(type));
    if (stale.length > 0) {
      for (const type of stale) this.wanted.add(type);
      this.queue = this.queue.then(() => this.fetchWanted());
      await this.queue;
    }
    return new Map(instanceTypes.map((type) => [type, this.known.get(type)?.prices ?? []]));
  }

  private isStale(type: string): boolean {
    return (this.known.get(type)?.until ?? 0) <= this.ports.now();
  }

  private async fetchWanted(): Promise<void> {
    const types = [...this.wanted].filter((type) => this.isStale(type));
    this.wanted.clear();
    if (types.length === 0) return;
    if (this.known.size > MAX_TYPES_KEPT) this.known.clear();
    const now = this.ports.now();
    try {
      const found = groupBy(await describeSpotPrices(this.ec2, types, now), (price) => price.instanceType);
      for (const type of types) this.known.set(type, { prices: found.get(type) ?? [], until: now + FRESH_MS });
    } catch (error) {
      this.ports.log.warn("Could not read Spot prices", { error: describeError(error) });
      for (const type of types) this.known.set(type, { prices: [], until: now + RETRY_MS });
    }
  }
}
