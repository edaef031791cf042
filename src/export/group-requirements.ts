// A fleet's `instance_requirements`, as far as a group takes them.
import type { Override } from "../spec/attributes/templates.ts";
import type { Fields } from "../spec/table.ts";
import type { Loss } from "./source.ts";

type Requirements = NonNullable<Override["instance_requirements"]>;

/** Auto Scaling knows fewer of these than EC2 does. */
const KNOWN = {
  accelerator_names: ["a100", "k80", "m60", "radeon-pro-v520", "t4", "v100", "vu9p"],
  accelerator_manufacturers: ["amazon-web-services", "amd", "nvidia", "xilinx"],
  accelerator_types: ["fpga", "gpu", "inference"],
};

function choicesIn(needs: Requirements): { field: string; known: string[]; unknown: string[] }[] {
  return Object.entries(KNOWN).map(([field, values]) => {
    const asked = ((needs as Fields)[field] ?? []) as string[];
    const isKnown = (value: string): boolean => values.includes(value);
    return { field, known: asked.filter(isKnown), unknown: asked.filter((value) => !isKnown(value)) };
  });
}

export function groupRequirements(needs: Requirements): Fields {
  const { vcpu_count, memory_mib } = needs;
  // An empty list would allow every accelerator, so one with no known value stays, for the provider to refuse.
  const narrowed = choicesIn(needs).flatMap(({ field, known }) => (known.length > 0 ? [[field, known]] : []));
  return {
    ...needs,
    ...Object.fromEntries(narrowed),
    // The provider insists on these two minimums, from 1. No type has less.
    vcpu_count: { ...vcpu_count, min: vcpu_count.min || 1 },
    memory_mib: { ...memory_mib, min: memory_mib.min || 1 },
  };
}

export function requirementLosses(needs: Requirements): Loss[] {
  return choicesIn(needs)
    .filter(({ unknown }) => unknown.length > 0)
    .map(({ field, unknown }) => ({
      path: `launch_template_config[].overrides[].instance_requirements.${field}`,
      reason: `A group cannot ask for ${unknown.join(", ")}. Name their types in allowed_instance_types instead.`,
    }));
}
