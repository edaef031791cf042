// The Auto Scaling group that is nearest to a fleet or a single request.
import { type Amount, type FleetSpec, policyOf } from "../spec/index.ts";
import { type Pools, poolsFor } from "./group-pools.ts";
import { groupScaling } from "./group-scaling.ts";
import { Block, type Body, block } from "./hcl.ts";
import { lifecycle } from "./lifecycle.ts";
import type { Loss, Rendered, Source } from "./source.ts";

type Settings = Source["spec"] & Partial<FleetSpec>;

const STRATEGIES: Readonly<Record<FleetSpec["allocation_strategy"], string>> = {
  lowestPrice: "lowest-price",
  diversified: "price-capacity-optimized",
  capacityOptimized: "capacity-optimized",
  capacityOptimizedPrioritized: "capacity-optimized-prioritized",
  priceCapacityOptimized: "price-capacity-optimized",
};

const MAX_SPOT_POOLS = 20;
const HEALTH_NOTE =
  "A group always replaces an instance that fails EC2's status checks, and moves instances to keep its zones even.";

export function groupOf(source: Source, label: string): Rendered {
  const spec: Settings = source.spec;
  const pools = poolsFor(source, label);
  const group = { type: "aws_autoscaling_group", label };
  const scaling = groupScaling(source, group, pools.factor);
  const total = spec.target_capacity ?? 1;
  const { min = total, max = total } = source.scaling ?? {};
  const isTheirs = spec.ignore_changes.includes("target_capacity");
  const ignored = {
    "scaling sets it.": [source.scaling !== null && "desired_capacity"],
    "the schedules set it.": scaling.isScheduled ? ["min_size", "max_size", "desired_capacity"] : [],
    "someone else sets it.": [isTheirs && "desired_capacity", spec.ignore_changes.includes("tags") && "tag"],
  };
  const body = {
    name: source.name,
    min_size: Math.min(min, total) * pools.factor,
    max_size: Math.max(max, total) * pools.factor,
    desired_capacity: total * pools.factor,
    desired_capacity_type: spec.target_capacity_unit_type,
    ...pools.places,
    target_group_arns: spec.target_group_arns,
    load_balancers: spec.load_balancers,
    health_check_type: spec.replace_unhealthy_instances && "EC2",
    capacity_rebalance: spec.spot_maintenance_strategies && true,
    context: spec.context,
    enabled_metrics: scaling.enabledMetrics,
    wait_for_capacity_timeout:
      spec.wait_for_fulfillment || spec.timeouts.create !== "10m" ? spec.timeouts.create : undefined,
    mixed_instances_policy: new Block({
      instances_distribution: distributionOf(spec, pools),
      launch_template: pools.launchTemplate,
    }),
    instance_refresh: refreshOf(spec, total),
    tag: Object.entries(spec.tags).map(([key, value]) => new Block({ key, value, propagate_at_launch: false })),
    timeouts: new Block({ update: spec.timeouts.update, delete: spec.timeouts.delete }),
    lifecycle: lifecycle(ignored, { prevent_destroy: spec.prevent_destroy }),
  };
  return {
    declarations: [...pools.declarations, { ...group, body }, ...scaling.declarations],
    losses: [...pools.losses, ...lossesOf(source, spec), ...scaling.losses],
    notes: [HEALTH_NOTE, ...pools.notes, ...scaling.notes],
  };
}

function distributionOf(spec: Settings, { factor, maxPrice }: Pools): Block {
  const { allocation_strategy: strategy = "lowestPrice", instance_pools_to_use_count: pools = 1 } = spec;
  return new Block({
    on_demand_base_capacity: (spec.on_demand_target_capacity ?? 0) * factor,
    on_demand_percentage_above_base_capacity: 0,
    on_demand_allocation_strategy: spec.on_demand_allocation_strategy ?? "lowest-price",
    spot_allocation_strategy: STRATEGIES[strategy],
    spot_instance_pools: strategy === "lowestPrice" ? Math.min(pools, MAX_SPOT_POOLS) : undefined,
    spot_max_price: maxPrice,
  });
}

/** A template that the user keeps is rolled only if the spec asks for that. */
function refreshOf(spec: Settings, total: number): Block | undefined {
  const { surge, unavailable, warmupMs, alarms, refreshes } = policyOf(spec).rollout;
  if (spec.launch_template_config && !refreshes) return undefined;
  const percentOf = (amount: Amount): number =>
    Math.min(100, "percent" in amount ? amount.percent : (100 * amount.units) / Math.max(1, total));
  const least = 100 - Math.floor(percentOf(unavailable));
  const preferences: Body = {
    min_healthy_percentage: least,
    // The two may be at most 100 apart.
    max_healthy_percentage: Math.min(least + 100, 100 + Math.ceil(percentOf(surge))),
    instance_warmup: warmupMs > 0 ? Math.ceil(warmupMs / 1000) : undefined,
    alarm_specification: block({ alarms }),
  };
  return new Block({ strategy: "Rolling", preferences: new Block(preferences) });
}

function lossesOf({ scaling }: Source, spec: Settings): Loss[] {
  const ignored = spec.ignore_changes.filter((name) => name !== "tags" && !(name === "target_capacity" && scaling));
  const refreshes = refreshOf(spec, 1) !== undefined;
  const unused = refreshes ? [] : Object.keys(spec.rollout ?? {});
  const rebalances = spec.spot_maintenance_strategies?.capacity_rebalance?.replacement_strategy;
  return [
    spec.allocation_strategy === "diversified" && {
      path: "allocation_strategy",
      reason: "A group has no diversified strategy, so it gets price-capacity-optimized.",
    },
    (spec.instance_pools_to_use_count ?? 1) > MAX_SPOT_POOLS && {
      path: "instance_pools_to_use_count",
      reason: `A group spreads over at most ${MAX_SPOT_POOLS} pools.`,
    },
    rebalances === "launch" && {
      path: "spot_maintenance_strategies.capacity_rebalance.replacement_strategy",
      reason: "A group also terminates the instance at risk.",
    },
    ignored.length > 0 && {
      path: "ignore_changes",
      reason: `Whatever sets ${ignored.join(", ")} must be pointed at the group. For a scaler, widen min_size and max_size.`,
    },
    refreshes && {
      path: "rollout",
      reason:
        'An instance refresh that fails stops, and does not go back. It heeds load balancers only with health_check_type = "ELB".',
    },
    ...unused.map((name) => ({
      path: `rollout.${name}`,
      reason: "Without refresh_instances, no edit replaces a group's instances.",
    })),
  ].filter((loss) => typeof loss === "object");
}
