// What becomes of each attribute in an export. One that no row names is listed as lost, never dropped in silence.
import { nestedTable, own, same, TABLES, type Table } from "../spec/index.ts";
import type { Fields } from "../spec/table.ts";
import type { Loss, Source } from "./source.ts";

const CARRIED = true;
/** Carried, or why not. A row for a block speaks for all in it, unless a field has a row of its own. */
type Fate = typeof CARRIED | string;
export type Fates = Readonly<Record<string, Fate>>;

export const UNKNOWN_FATE = "The export has no place for it.";

function carried(names: string): Fates {
  return Object.fromEntries(
    names
      .trim()
      .split(/\s+/)
      .map((name) => [name, CARRIED]),
  );
}

const NO_DRAINING = "Instances are not drained before they end.";

const EITHER: Fates = {
  ...carried(`
    ami instance_type subnet_id availability_zone vpc_security_group_ids associate_public_ip_address key_name
    iam_instance_profile iam_instance_profile_arn placement_group placement_tenancy ebs_optimized monitoring
    root_block_device ebs_block_device ephemeral_block_device user_data_sha256 volume_tags tags weighted_capacity
    spot_price priority instance_requirements launch_template_specification metadata_options network_interfaces
    target_capacity on_demand_target_capacity target_capacity_unit_type allocation_strategy
    instance_pools_to_use_count on_demand_allocation_strategy load_balancers target_group_arns context
    spot_maintenance_strategies autoscaling schedules ignore_changes prevent_destroy wait_for_fulfillment timeouts
  `),
  drift_policy: "Nothing watches for drift. Terraform finds it only when it plans.",
  on_demand_fallback: "Nothing covers a Spot shortfall with On-Demand capacity.",
};

export const TO_TERRAFORM: Fates = {
  ...EITHER,
  ...carried(`
    iam_fleet_role fleet_type on_demand_max_total_price excess_capacity_termination_policy replace_unhealthy_instances
    instance_interruption_behaviour instance_interruption_behavior spot_type valid_from valid_until
    terminate_instances_with_expiration terminate_instances_on_delete source_dest_check
  `),
  spot_max_total_price: "The provider has no such argument. This fleet keeps it, and one that replaces it will not.",
  "spot_maintenance_strategies.capacity_rebalance.termination_delay":
    "The provider has no such argument. This fleet keeps it, and EC2 will refuse a replacement that lacks it.",
  rollout: "Terraform replaces everything at once. It checks no health, drains nothing and never goes back.",
  ecs_cluster: NO_DRAINING,
  draining_timeout: NO_DRAINING,
};

const NO_BUDGET = "A group has no hourly budget.";
const NO_VALIDITY = "A group has no start or expiry. Use an aws_autoscaling_schedule.";
const ENDS_INTERRUPTED = "A group terminates an interrupted instance.";
const KEEPS_CAPACITY = "A group always replaces the instances that it loses, so a job would run again.";
const NO_COOLDOWN = "A group's policies have no cooldown. They wait for default_instance_warmup.";

export const TO_GROUP: Fates = {
  ...EITHER,
  ...carried("rollout"),
  iam_fleet_role: "A group uses AWSServiceRoleForAutoScaling. Grant that role any KMS key that the volumes need.",
  fleet_type: KEEPS_CAPACITY,
  spot_type: KEEPS_CAPACITY,
  spot_max_total_price: NO_BUDGET,
  on_demand_max_total_price: NO_BUDGET,
  excess_capacity_termination_policy: "A group terminates its excess. See protect_from_scale_in.",
  instance_interruption_behaviour: ENDS_INTERRUPTED,
  instance_interruption_behavior: ENDS_INTERRUPTED,
  replace_unhealthy_instances: CARRIED,
  "spot_maintenance_strategies.capacity_rebalance.termination_delay":
    "A group ends the old instance once the new one is healthy. A lifecycle hook can delay that.",
  valid_from: NO_VALIDITY,
  valid_until: NO_VALIDITY,
  terminate_instances_with_expiration: NO_VALIDITY,
  terminate_instances_on_delete: "Deleting a group terminates its instances.",
  source_dest_check: "A launch template cannot set it. Have the instance do so as it boots.",
  "rollout.ready_timeout": "An instance refresh has its own time limits.",
  ecs_cluster: "The group does not wait for ECS, or drain its tasks. Add an aws_ecs_capacity_provider for it.",
  draining_timeout: "A group waits for each load balancer's own deregistration delay.",
  "autoscaling.target_tracking.scale_in_cooldown": NO_COOLDOWN,
  "autoscaling.target_tracking.scale_out_cooldown": NO_COOLDOWN,
  "autoscaling.step_scaling.cooldown": NO_COOLDOWN,
};

// These only hold pools and templates, whose fields have the same rows as a single instance's.
const HOLDERS = /^(launch_specification|launch_template_config(\.overrides|\.launch_template)?)\./;

/** `path` is as `walkAttributes` gives it. */
export function fateOf(fates: Fates, path: string): Fate {
  const steps = path.replaceAll("[]", "").replace(HOLDERS, "").split(".");
  const rows = steps.map((_, index) => own(fates, steps.slice(0, index + 1).join(".")));
  return rows.findLast((row) => row !== undefined) ?? UNKNOWN_FATE;
}

/** What every resource gets from spotkeeper, so it is missed even by a spec that does not name it. */
const IMPLIED = ["drift_policy", "rollout"];

/** Each attribute that is in effect, and is not carried. */
export function lossesIn({ kind, spec }: Source, fates: Fates): Loss[] {
  return [...IMPLIED, ...pathsSet(TABLES[kind], spec, "")].flatMap((path) => {
    const reason = fateOf(fates, path);
    return reason === CARRIED ? [] : { path, reason };
  });
}

function pathsSet(table: Table, fields: Fields, prefix: string): string[] {
  return table.entries.flatMap(([name, attribute]) => {
    const [value, nested] = [fields[name], nestedTable(attribute)];
    if (value === undefined || same(value, attribute.default)) return [];
    if (!nested) return prefix + name;
    const inner = `${prefix}${name}${Array.isArray(value) ? "[]" : ""}.`;
    return [value].flat().flatMap((member) => pathsSet(nested, member as Fields, inner));
  });
}
