import assert from "node:assert/strict";
import type { ConvertedResource } from "../../src/convert/index.ts";
import { type Kind, parseSpec, TABLES, walkAttributes } from "../../src/spec/index.ts";

/** Attributes that the provider's resource does not have, and so no configuration can use. */
const OURS_ALONE: Record<Kind, string[]> = {
  fleet: [
    "spot_max_total_price",
    "termination_delay",
    "launch_template",
    "volume_tags",
    "drift_policy",
    "prevent_destroy",
    "draining_timeout",
    "on_demand_fallback",
    "rollout",
    "ecs_cluster",
  ],
  instance: [
    "iam_instance_profile_arn",
    "placement_tenancy",
    "drift_policy",
    "prevent_destroy",
    "rollout",
    "ecs_cluster",
  ],
};

/** Attributes that both have, but that a configuration cannot set here. */
const OUT_OF_REACH: Record<Kind, string[]> = {
  // Terraform's schedules are always beside a scalable target.
  fleet: ["schedules[].target_capacity"],
  // The provider has no update timeout, and waiting makes it read instance settings that the simulator lacks.
  // It accepts the metadata options and the source check on a Spot request, and never sends them.
  instance: ["timeouts.update", "wait_for_fulfillment", "metadata_options", "source_dest_check"],
};

function valuesAt(value: unknown, [key, ...rest]: string[]): unknown[] {
  if (key === undefined || value === undefined) return value === undefined ? [] : [value];
  return [value].flat().flatMap((block) => valuesAt((block as Record<string, unknown>)[key], rest));
}

/** Every attribute has a value other than its default somewhere. `recorded` is Terraform's state, which names all of its own. */
export function assertCoverage(kind: Kind, resources: ConvertedResource[], recorded: unknown): void {
  const specs = resources.flatMap((resource) => {
    const parsed = resource.kind === kind ? parseSpec(kind, resource.spec) : undefined;
    return parsed?.ok ? [parsed.spec] : [];
  });
  const unused = walkAttributes(TABLES[kind]).filter(({ path, attribute }) => {
    const keys = path.replaceAll("[]", "").split(".");
    if (keys.some((key) => OURS_ALONE[kind].includes(key)) || OUT_OF_REACH[kind].some((each) => path.startsWith(each)))
      return false;
    return valuesAt(specs, keys).every((value) => JSON.stringify(value) === JSON.stringify(attribute.default));
  });
  assert.deepEqual(
    unused.map(({ path }) => path),
    [],
  );
  const state = JSON.stringify(recorded);
  assert.deepEqual(
    OURS_ALONE[kind].filter((name) => state.includes(`"${name}":`)),
    [],
    "The provider has these now.",
  );
}
