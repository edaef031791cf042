// EC2 does not say which pool launched an instance, so its weight is found from the pools that fit it.
import type { Health } from "../../model/health.ts";
import type { Instance } from "../../model/observation.ts";
import { type PoolSettings, poolsOf, type Spec, unitTypeOf } from "../../spec/index.ts";

export function poolsFitting(spec: Spec, { facts }: Instance): PoolSettings[] {
  const fits = (asked: string | undefined, actual: string | undefined): boolean =>
    !asked || !actual || asked === actual;
  return poolsOf(spec).filter(
    (pool) =>
      fits(pool.instance_type, facts.instance_type) &&
      fits(pool.subnet_id, facts.subnet_id) &&
      fits(pool.availability_zone, facts.availability_zone),
  );
}

export function weightOf(spec: Spec, instance: Instance, { sizes }: Pick<Health, "sizes">): number {
  const unitType = unitTypeOf(spec);
  if (unitType) return sizes.get(instance.facts.instance_type)?.[unitType] ?? 1;
  const [pool] = poolsFitting(spec, instance);
  return pool?.weighted_capacity ?? 1;
}
