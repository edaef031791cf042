// The arguments of Terraform's instances that a spec lacks, or has under another name.
import { TABLES } from "../../spec/index.ts";
import { problemAt } from "../fault.ts";
import { get, itemsOf, membersOf, type Tree, textOf, treeAt } from "../tree.ts";
import type { Problem } from "../types.ts";

/** The values at which an argument asks for nothing. */
const NEUTRAL = new Map(
  Object.entries({
    source_dest_check: ["true"],
    get_password_data: ["false"],
    disable_api_termination: ["false"],
    disable_api_stop: ["false"],
    hibernation: ["false"],
    force_destroy: ["true", "false"],
    user_data_replace_on_change: ["true", "false"],
  }),
);

/** What to do instead, and the arguments that it holds for. */
const ADVICE = new Map(
  Object.entries({
    "Remove it, or use a fleet of one with a launch template that sets it.": `capacity_reservation_specification
      cpu_core_count cpu_options cpu_threads_per_core credit_specification enable_primary_ipv6 enclave_options
      instance_initiated_shutdown_behavior ipv6_address_count maintenance_options placement_partition_number
      private_dns_name_options`,
    "Remove it, and have the instance attach the address or the interface when it boots, so that a replacement does too.":
      "ipv6_addresses network_interface primary_network_interface private_ip secondary_private_ips",
    "Use a fleet of one, which names the template in launch_template_config.": "launch_template",
    "A spec takes security groups by id, in vpc_security_group_ids.": "security_groups",
    "Remove it: EC2 does not offer this for Spot Instances.":
      "block_duration_minutes disable_api_stop disable_api_termination host_id host_resource_group_arn",
    "Remove it, and set instance_interruption_behavior to hibernate.": "hibernation",
    'Remove it, and read the password with "aws ec2 get-password-data".': "get_password_data",
    "Remove it: spotkeeper requests each instance by itself.": "launch_group",
  }).flatMap(([advice, names]) => names.split(/\s+/).map((name) => [name, advice] as const)),
);

/** Changes `attributes` to what a spec takes, and gives a problem for each that it cannot. */
export function adaptInstance(attributes: Tree): Problem[] {
  const fields = membersOf(attributes);
  // Reading takes no time worth limiting here.
  for (const timeouts of [fields.get("timeouts"), get(attributes, "timeouts", 0)]) membersOf(timeouts).delete("read");
  const [groups, tenancy] = [fields.get("security_groups"), fields.get("tenancy")];
  if (groups && Array.isArray(groups.value) && groups.value.every((group) => textOf(group)?.startsWith("sg-"))) {
    const ids = [...itemsOf(fields.get("vpc_security_group_ids")), ...groups.value];
    fields.set("vpc_security_group_ids", treeAt(groups, ids)).delete("security_groups");
  }
  if (tenancy) fields.set("placement_tenancy", tenancy).delete("tenancy");
  // A Spot request that hibernates its instance enables that itself.
  if (textOf(fields.get("instance_interruption_behavior")) === "hibernate") fields.delete("hibernation");

  const problems: Problem[] = [];
  for (const [key, field] of fields) {
    const isNeutral = NEUTRAL.get(key)?.includes(textOf(field) ?? "");
    const advice = isNeutral || Object.hasOwn(TABLES.instance.attributes, key) ? undefined : ADVICE.get(key);
    if (isNeutral || advice) fields.delete(key);
    if (advice) problems.push(problemAt(field, `An instance spec has no such field. ${advice}`, key));
  }
  return problems;
}
