import { isEmpty, type Tree, textOf, treeAt } from "../tree.ts";

export const TAG_FIELDS: ReadonlySet<string> = new Set(["tags", "tags_all", "volume_tags"]);

/** The provider does not send these when they are zero or false, and records them so when they are unset. */
const UNSENT_WHEN_ZERO = new Set([
  "block_duration_minutes",
  "encrypted",
  "instance_pools_to_use_count",
  "iops",
  "no_device",
  "on_demand_max_price_percentage_over_lowest_price",
  "priority",
  "require_hibernate_support",
  "spot_max_price_percentage_over_lowest_price",
  "throughput",
  "volume_size",
  "weighted_capacity",
]);

const ZERO_TIME = "0001-01-01T00:00:00Z";

export function isZero(tree: Tree | undefined): boolean {
  return isEmpty(tree) || textOf(tree) === "0" || textOf(tree) === "false";
}

/** State cannot tell an absent bound from 0. EC2 requires two minimums, and "at most 0 accelerators" means none. */
function isAbsentBound(range: string, bound: string, bounds: Map<string, Tree>): boolean {
  if (bound === "min") return range !== "vcpu_count" && range !== "memory_mib";
  return bound === "max" && !(range === "accelerator_count" && isZero(bounds.get("min")));
}

/** Removes what only means "not set". `written` is true for a configuration, where a zero was typed on purpose. */
export function withoutUnset(tree: Tree, written: boolean, field: string = ""): Tree {
  const { value } = tree;
  if (Array.isArray(value)) {
    // Terraform 0.11 wrapped a list in brackets and flattened it. An empty override is a pool: the template as it is.
    const items = value
      .map((item) => withoutUnset(item, written, field))
      .flatMap((item) => (Array.isArray(item.value) ? item.value : [item]));
    return treeAt(
      tree,
      items.filter((item) => !isEmpty(item) || (field === "overrides" && item.value instanceof Map)),
    );
  }
  if (!(value instanceof Map)) return tree;
  const members = new Map<string, Tree>();
  for (const [key, member] of value) {
    if (TAG_FIELDS.has(field)) {
      // An empty tag value is a value. The provider leaves out AWS's own tags.
      if (member.value !== null && !key.startsWith("aws:"))
        members.set(key, treeAt(member, textOf(member) ?? member.value));
      continue;
    }
    const cleaned = withoutUnset(member, written, key);
    const unsent = UNSENT_WHEN_ZERO.has(key) || (!written && isAbsentBound(field, key, value));
    if (!isEmpty(cleaned) && !(unsent && isZero(cleaned)) && cleaned.value !== ZERO_TIME) members.set(key, cleaned);
  }
  return treeAt(tree, members);
}
