import { block } from "../codecs/blocks.ts";
import { setOf } from "../codecs/collections.ts";
import { boolean, decimal, integer, oneOf, text } from "../codecs/scalars.ts";
import { type Attributes, type Canonical, type Fields, table } from "../table.ts";

const inPlace = { class: "in-place" } as const;
const min = { ...inPlace, doc: "The least; 0 means no minimum.", ec2: "Min", default: 0 } as const;
const max = { ...inPlace, doc: "The most; unset, or 0 beside a `min`, means no maximum.", ec2: "Max" } as const;

const ranges = {
  // Terraform's provider sends 0 for an omitted maximum. Below a minimum it can mean nothing else.
  derive(range: Fields): void {
    if (range.max === 0 && Number(range.min) > 0) range.max = undefined;
  },
};

const wholeRange = block(
  table("whole_range", { min: { ...min, codec: integer(0) }, max: { ...max, codec: integer(0) } }, ranges),
);
const decimalRange = block(
  table("decimal_range", { min: { ...min, codec: decimal(0) }, max: { ...max, codec: decimal(0) } }, ranges),
);
// EC2 insists on these ranges, so one with no limits must still be there. No type has 0 vCPUs or no memory.
const requiredRange = block(
  table("required_range", {
    min: { ...min, codec: integer(0), filled: true },
    max: { ...max, doc: "The most; unset or 0 means no maximum.", codec: integer(0), default: 0 },
  }),
);

const inclusion = oneOf("included", "excluded", "required");
const typePatterns = setOf(text({ pattern: "[\\w.*-]+", expected: "an instance type or a pattern such as m5.*" }), 400);

const requirements = {
  vcpu_count: { ...inPlace, doc: "Number of vCPUs.", codec: requiredRange, ec2: "VCpuCount", required: true },
  memory_mib: { ...inPlace, doc: "Memory in MiB.", codec: requiredRange, ec2: "MemoryMiB", required: true },
  memory_gib_per_vcpu: { ...inPlace, doc: "GiB of memory per vCPU.", codec: decimalRange, ec2: "MemoryGiBPerVCpu" },
  cpu_manufacturers: {
    ...inPlace,
    doc: "CPU makers to allow.",
    codec: setOf(oneOf("amazon-web-services", "amd", "apple", "intel"), 4),
    ec2: "CpuManufacturers",
  },
  instance_generations: {
    ...inPlace,
    doc: "Generations to allow.",
    codec: setOf(oneOf("current", "previous"), 2),
    ec2: "InstanceGenerations",
  },
  allowed_instance_types: {
    ...inPlace,
    doc: "The only types to consider; `*` is a wildcard. Not with `excluded_instance_types`.",
    codec: typePatterns,
    ec2: "AllowedInstanceTypes",
  },
  excluded_instance_types: {
    ...inPlace,
    doc: "Types to leave out; `*` is a wildcard.",
    codec: typePatterns,
    ec2: "ExcludedInstanceTypes",
  },
  bare_metal: { ...inPlace, doc: "Bare metal types.", codec: inclusion, ec2: "BareMetal", default: "excluded" },
  burstable_performance: {
    ...inPlace,
    doc: "Burstable (T) types.",
    codec: inclusion,
    ec2: "BurstablePerformance",
    default: "excluded",
  },
  require_hibernate_support: {
    ...inPlace,
    doc: "Whether types must be able to hibernate.",
    codec: boolean,
    ec2: "RequireHibernateSupport",
    default: false,
  },
  local_storage: {
    ...inPlace,
    doc: "Types with instance store volumes.",
    codec: inclusion,
    ec2: "LocalStorage",
    default: "included",
  },
  local_storage_types: {
    ...inPlace,
    doc: "Kinds of instance store to allow.",
    codec: setOf(oneOf("hdd", "ssd"), 2),
    ec2: "LocalStorageTypes",
  },
  total_local_storage_gb: { ...inPlace, doc: "Instance store in GB.", codec: decimalRange, ec2: "TotalLocalStorageGB" },
  baseline_ebs_bandwidth_mbps: {
    ...inPlace,
    doc: "Baseline bandwidth to EBS in Mbps.",
    codec: wholeRange,
    ec2: "BaselineEbsBandwidthMbps",
  },
  network_bandwidth_gbps: {
    ...inPlace,
    doc: "Network bandwidth in Gbps.",
    codec: decimalRange,
    ec2: "NetworkBandwidthGbps",
  },
  network_interface_count: {
    ...inPlace,
    doc: "Number of network interfaces.",
    codec: wholeRange,
    ec2: "NetworkInterfaceCount",
  },
  accelerator_count: {
    ...inPlace,
    doc: "Number of accelerators. A `max` of 0 leaves out types that have any.",
    codec: wholeRange,
    ec2: "AcceleratorCount",
  },
  accelerator_manufacturers: {
    ...inPlace,
    doc: "Accelerator makers to allow.",
    codec: setOf(oneOf("amazon-web-services", "amd", "habana", "nvidia", "xilinx"), 5),
    ec2: "AcceleratorManufacturers",
  },
  accelerator_names: {
    ...inPlace,
    doc: "Accelerators to allow.",
    // biome-ignore format: one name a line would triple the length of this table
    codec: setOf(oneOf(
      "a100", "a10g", "gaudi-hl-205", "h100", "inferentia", "inferentia2", "k520", "k80", "l4", "l40s", "m60",
      "radeon-pro-v520", "t4", "t4g", "trainium", "trainium2", "u30", "v100", "vu9p",
    ), 19),
    ec2: "AcceleratorNames",
  },
  accelerator_total_memory_mib: {
    ...inPlace,
    doc: "Memory of all accelerators in MiB.",
    codec: wholeRange,
    ec2: "AcceleratorTotalMemoryMiB",
  },
  accelerator_types: {
    ...inPlace,
    doc: "Kinds of accelerator to allow.",
    codec: setOf(oneOf("fpga", "gpu", "inference", "media"), 4),
    ec2: "AcceleratorTypes",
  },
  spot_max_price_percentage_over_lowest_price: {
    ...inPlace,
    doc: "Leaves out types whose Spot price is this many percent above the cheapest match. Unset, EC2 chooses a threshold.",
    codec: integer(0),
    ec2: "SpotMaxPricePercentageOverLowestPrice",
  },
  on_demand_max_price_percentage_over_lowest_price: {
    ...inPlace,
    doc: "Leaves out types whose On-Demand price is this many percent above the cheapest match. Unset, EC2 uses 20.",
    codec: integer(0),
    ec2: "OnDemandMaxPricePercentageOverLowestPrice",
  },
} satisfies Attributes;

/** The SDK's documented defaults. They are sent when written, and EC2 may also report them when they were not. */
export const REPORTED_WHEN_UNSET: Partial<Record<keyof typeof requirements, number>> = {
  spot_max_price_percentage_over_lowest_price: 100,
  on_demand_max_price_percentage_over_lowest_price: 20,
};

export type InstanceRequirements = Canonical<typeof requirements>;

export const requirementsTable = table("instance_requirements", requirements, {
  neutral: { RequireEncryptionInTransit: false },
});
