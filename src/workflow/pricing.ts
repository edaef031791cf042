// Reads prices for the fleets that have a budget and are short of their target. Any other costs no call.
import type { Ec2 } from "../aws/ec2.ts";
import { findTemplate } from "../aws/lookups.ts";
import { PriceBook } from "../aws/price-book.ts";
import { connectPriceList } from "../aws/prices.ts";
import { describeSizes } from "../aws/status-checks.ts";
import { needsPrices } from "../core/budget/judge.ts";
import { distinct } from "../lib/collections.ts";
import { isLive } from "../model/fleet.ts";
import { type Inventory, instancesOf } from "../model/observation.ts";
import { budgetOf, type Market, type Pricing } from "../model/prices.ts";
import type { Resource } from "../model/resource.ts";
import { describeError } from "../runtime/log.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { poolsOf, type Spec, templateConfigsOf, unitTypeOf } from "../spec/index.ts";
import type { SpecLookup } from "../store/documents.ts";
import type { Ports } from "../store/ports.ts";
import type { Reading } from "./world.ts";

const PRICE_LIST_TIMEOUT_MS = 5_000;

export type PricingPorts = Pick<Ports, "log"> & { ec2: Ec2; prices: PriceBook };

/** EC2 holds a budget against the Spot price of the moment, so none is remembered. */
export function connectFreshPrices(runtime: Runtime, ports: Ports, ec2: Ec2): PriceBook {
  return new PriceBook(ports, ec2, connectPriceList(runtime, PRICE_LIST_TIMEOUT_MS), 0);
}

/** Never fails: a budget that cannot be priced holds nothing up. */
export async function readPricing(
  ports: PricingPorts,
  reads: readonly (readonly [Resource, Reading])[],
  inventory: Inventory,
  spec: SpecLookup,
): Promise<Pricing> {
  const short = reads.flatMap(([{ fleets }, { observations }]) =>
    fleets
      .filter(isLive)
      .filter((fleet) => needsPrices(fleet, observations.get(fleet.id)?.observed ?? fleet.observed, { spec })),
  );
  const templateTypes = new Map<string, string[]>();
  for (const hash of distinct(short.map(({ applied }) => applied.spec)))
    templateTypes.set(hash, await orElse(ports, [], typesOfTemplates(ports.ec2, spec(hash))));

  const typesWhere = (holds: (spec: Spec) => boolean): string[] =>
    distinct(
      short
        .filter(({ applied }) => holds(spec(applied.spec)))
        .flatMap(({ id, applied }) => [
          ...instancesOf(inventory, id).map(({ facts }) => facts.instance_type),
          ...poolsOf(spec(applied.spec)).map((pool) => pool.instance_type),
          ...(templateTypes.get(applied.spec) ?? []),
        ]),
    );
  const typesIn = (market: Market): string[] => typesWhere((one) => budgetOf(one, market) !== undefined);
  const sized = typesWhere((one) => unitTypeOf(one) !== undefined);
  const [prices, sizes] = await Promise.all([
    ports.prices.lookUp({ spot: typesIn("spot"), "on-demand": typesIn("on-demand") }),
    orElse(ports, new Map(), describeSizes(ports.ec2, sized)),
  ]);
  return { prices, sizes, templateTypes };
}

async function typesOfTemplates(ec2: Ec2, spec: Spec): Promise<string[]> {
  const relied = templateConfigsOf(spec).filter(
    ({ overrides }) => overrides?.some((one) => !one.instance_type && !one.instance_requirements) ?? true,
  );
  const templates = await Promise.all(
    relied.flatMap(({ launch_template_specification: reference }) => (reference ? findTemplate(ec2, reference) : [])),
  );
  return distinct(templates.map((template) => template?.instanceType));
}

function orElse<T>({ log }: PricingPorts, fallback: T, answer: Promise<T>): Promise<T> {
  return answer.catch((error: unknown) => {
    log.warn("Could not read what a budget is spent on", { error: describeError(error) });
    return fallback;
  });
}
