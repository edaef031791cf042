// Rules that span attributes. They run on input only, never on what is stored or already running.
import type { FleetSpec } from "../attributes/fleet.ts";
import type { InstanceSpec } from "../attributes/instance.ts";
import { isMetadataTagKey } from "../attributes/metadata.ts";
import { isFleetSpec, type Spec } from "../spec.ts";
import type { Checker } from "./checker.ts";
import { checkLaunch, checkPools } from "./pools.ts";
import { checkRollout } from "./rollout.ts";
import { checkScaling, checkScalingFits } from "./scaling.ts";

function checkMaintainOnly(spec: FleetSpec, check: Checker): void {
  if (spec.fleet_type !== "request") return;
  const need = (name: keyof FleetSpec, what: string): void =>
    check.fault(spec, name, `${what} needs fleet_type maintain; EC2 does not look after a request fleet`);
  if (spec.target_capacity === 0) need("target_capacity", "a capacity of 0");
  if (spec.excess_capacity_termination_policy === "NoTermination")
    need("excess_capacity_termination_policy", "NoTermination");
  if (spec.instance_interruption_behaviour === "stop") need("instance_interruption_behaviour", "stop");
  if (spec.replace_unhealthy_instances) need("replace_unhealthy_instances", "replacing instances");
  if (spec.spot_maintenance_strategies) need("spot_maintenance_strategies", "capacity rebalancing");
  if (spec.on_demand_fallback) need("on_demand_fallback", "changing the On-Demand capacity");
  if (spec.autoscaling) need("autoscaling", "changing the capacity");
  if (spec.schedules) need("schedules", "changing the capacity");
}

function checkTemplatesOnly(spec: FleetSpec, check: Checker): void {
  if (!check.absent(spec, "launch_template_config")) return;
  const why = "needs launch_template_config: EC2 runs On-Demand capacity only from launch templates";
  if (spec.on_demand_target_capacity > 0) check.fault(spec, "on_demand_target_capacity", why);
  if (spec.on_demand_fallback) check.fault(spec, "on_demand_fallback", why);
  if (spec.allocation_strategy === "capacityOptimizedPrioritized") {
    check.fault(
      spec,
      "allocation_strategy",
      "capacityOptimizedPrioritized needs launch_template_config, whose overrides hold the priorities",
    );
  }
}

function checkCapacity(spec: FleetSpec, check: Checker): void {
  if (spec.on_demand_target_capacity > spec.target_capacity) {
    check.fault(
      spec,
      "on_demand_target_capacity",
      `must be at most target_capacity (${spec.target_capacity}), of which it is a part`,
    );
  }
  if (spec.instance_pools_to_use_count && spec.allocation_strategy !== "lowestPrice") {
    check.fault(spec, "instance_pools_to_use_count", "needs allocation_strategy lowestPrice; remove it");
  }
  const hasRequirements = spec.launch_template_config?.some(({ overrides }) =>
    overrides?.some((override) => override.instance_requirements),
  );
  if (spec.target_capacity_unit_type && !hasRequirements && check.sound(spec, "launch_template_config")) {
    check.fault(spec, "target_capacity_unit_type", "needs instance_requirements in launch_template_config.overrides");
  }
}

function checkRebalance(spec: FleetSpec, check: Checker): void {
  const rebalance = spec.spot_maintenance_strategies?.capacity_rebalance;
  if (!rebalance || !check.sound(rebalance, "replacement_strategy")) return;
  const terminates = rebalance.replacement_strategy === "launch-before-terminate";
  if (terminates && check.absent(rebalance, "termination_delay")) {
    check.fault(rebalance, "termination_delay", "is required by launch-before-terminate: from 120 to 7200 seconds");
  }
  if (!terminates && rebalance.termination_delay !== undefined) {
    check.fault(rebalance, "termination_delay", "needs replacement_strategy launch-before-terminate");
  }
}

function checkOurFeatures(spec: FleetSpec, check: Checker): void {
  const sources = ["target_group_arns", "load_balancers", "ecs_cluster"] as const;
  if (spec.draining_timeout && sources.every((name) => check.absent(spec, name))) {
    check.fault(
      spec,
      "draining_timeout",
      "needs target_group_arns, load_balancers or ecs_cluster: there is nothing to drain from",
    );
  }
  // Beside autoscaling, ignoring target_capacity says nothing new.
  const ignored = spec.ignore_changes.filter((name) => name !== "target_capacity" || check.absent(spec, "autoscaling"));
  if (spec.schedules && ignored.includes("target_capacity")) {
    check.fault(
      spec,
      "schedules",
      "cannot be used with target_capacity in ignore_changes: a schedule sets the capacity, and would fight its owner",
    );
  }
  if (!spec.on_demand_fallback) return;
  if (spec.excess_capacity_termination_policy === "NoTermination") {
    check.fault(
      spec,
      "on_demand_fallback",
      "cannot be used with excess_capacity_termination_policy NoTermination: the On-Demand instances would keep running after Spot returns",
    );
  }
  for (const name of ignored.filter((each) => each.endsWith("target_capacity"))) {
    check.fault(
      spec,
      "on_demand_fallback",
      `cannot be used with ${name} in ignore_changes: the fallback sets both capacities, and would fight their owner`,
    );
  }
}

function checkInstance(spec: InstanceSpec, check: Checker): void {
  checkLaunch(spec, check);
  if (spec.metadata_options?.instance_metadata_tags === "enabled") {
    for (const key of Object.keys(spec.tags).filter((each) => !isMetadataTagKey(each))) {
      const allowed = "letters, digits and + - = . , _ : @";
      check.fault(
        spec,
        "tags",
        `the key ${JSON.stringify(key)} cannot be used with instance_metadata_tags; use only ${allowed}`,
      );
    }
  }
  if (spec.spot_type === "one-time" && spec.instance_interruption_behavior !== "terminate") {
    check.fault(
      spec,
      "instance_interruption_behavior",
      `${spec.instance_interruption_behavior} needs spot_type persistent`,
    );
  }
}

export function checkRules(spec: Spec, check: Checker): void {
  if (spec.valid_from && spec.valid_until && spec.valid_until <= spec.valid_from) {
    check.fault(spec, "valid_until", `must be later than valid_from (${spec.valid_from})`);
  }
  checkRollout(spec, check);
  if (!isFleetSpec(spec)) {
    checkInstance(spec, check);
    return;
  }
  for (const rule of [
    checkPools,
    checkMaintainOnly,
    checkTemplatesOnly,
    checkCapacity,
    checkRebalance,
    checkOurFeatures,
    checkScaling,
    checkScalingFits,
  ]) {
    rule(spec, check);
  }
}
