// Turns a running fleet into the spec that would make it.
import pMap from "p-map";
import type { Adoptee } from "../aws/adopt.ts";
import type { Ec2 } from "../aws/ec2.ts";
import { describeImage } from "../aws/lookups.ts";
import { distinct } from "../lib/collections.ts";
import { couldHaveLaunched, lacksTags } from "../reconcile/instance-tags.ts";
import { poolOf } from "../reconcile/unread.ts";
import type { LiveInstance } from "../reconcile/world.ts";
import {
  isFleetSpec,
  type Kind,
  type LaunchSpecification,
  launchesOf,
  parseSpec,
  type RootDevices,
  type Spec,
} from "../spec/index.ts";
import type { Unread } from "../store/record.ts";
import type { Proposal } from "./assess.ts";
import { invalidSpec, Refusal } from "./refusal.ts";

/** Spec fields that must hold from the first moment, or an autoscaler's next change would be undone. */
export type Policy = Partial<Record<"ignore_changes" | "drift_policy", unknown>>;

interface ReadSpec {
  proposal: Proposal;
  rootDevices: RootDevices;
  notes: string[];
  unread: Unread;
  /** Some instance's tags already differ from its launch specification's. */
  hasOtherTags: boolean;
}

const GROUPS_NOTE =
  "EC2 does not report the security groups of a launch specification with a public IP, and no instance shows them. " +
  "If it has any, add vpc_security_group_ids and apply; that replaces nothing. Until then a new fleet would get the default group.";
const SCRIPT_NOTE =
  "No instance is running to show its user data. If it has any, add it and apply; that replaces nothing.";
const TAGS_NOTE =
  "Some instances do not have the tags of the spec. The instances that run now are left as they are. " +
  "Later ones get their tags put back, unless drift_policy is report.";

export async function readSpec(
  ec2: Ec2,
  kind: Kind,
  adoptee: Adoptee,
  instances: readonly LiveInstance[],
  policy: Policy,
): Promise<ReadSpec> {
  const amis = distinct(launchesOf(adoptee.sighting.spec).map((launch) => launch.ami));
  const images = await pMap(amis, async (ami) => [ami, (await describeImage(ec2, ami))?.rootDevice] as const, {
    concurrency: 4,
  });
  const rootDevices = Object.fromEntries(images.flatMap(([ami, device]) => (device ? [[ami, device]] : [])));
  const { spec, userData, unsupported, notes } = adoptee.readBack(rootDevices);

  const parsed = parseSpec(kind, { ...withGroupsOf(spec, instances), ...policy });
  const faults = [...unsupported, ...(parsed.ok ? [] : parsed.faults)];
  if (faults.some(({ path }) => Object.keys(policy).some((field) => path.startsWith(field)))) throw invalidSpec(faults);
  if (!parsed.ok || faults.length > 0) {
    const message = `${adoptee.sighting.id} has settings that a spec cannot hold, so a healed fleet would differ. Nothing was changed.`;
    throw new Refusal("invalid", message, faults);
  }

  const groupless = launchesOf(parsed.spec).filter(hidesGroups);
  const groups = Object.fromEntries(
    groupless.map((launch) => [poolOf(launch), witnessOf(launch, instances)?.securityGroups[0] ?? null]),
  );
  const scriptUnknown =
    !isFleetSpec(parsed.spec) && !parsed.spec.user_data_sha256 && adoptee.sighting.seen.fulfilled === 0;
  const hasOtherTags = instances.some((instance) => lacksTags(parsed.spec, instance));
  return {
    proposal: { spec: parsed.spec, userData },
    rootDevices,
    notes: [
      ...notes.map(({ path, message }) => `${path}: ${message}`),
      ...(Object.values(groups).includes(null) ? [GROUPS_NOTE] : []),
      ...(scriptUnknown ? [SCRIPT_NOTE] : []),
      ...(hasOtherTags ? [TAGS_NOTE] : []),
    ],
    unread: { groups, userData: scriptUnknown || undefined },
    hasOtherTags,
  };
}

function hidesGroups(launch: LaunchSpecification): boolean {
  return Boolean(launch.associate_public_ip_address) && !launch.vpc_security_group_ids?.length;
}

function witnessOf(launch: LaunchSpecification, instances: readonly LiveInstance[]): LiveInstance | undefined {
  return instances.find((instance) => couldHaveLaunched(launch, instance));
}

/** EC2 never returns the groups of a network interface, but an instance launched from it shows them. */
function withGroupsOf(spec: Spec, instances: readonly LiveInstance[]): Spec {
  const fill = <T extends LaunchSpecification>(launch: T): T => {
    const witness = hidesGroups(launch) ? witnessOf(launch, instances) : undefined;
    return witness && !witness.hasDefaultGroup ? { ...launch, vpc_security_group_ids: witness.securityGroups } : launch;
  };
  return isFleetSpec(spec) ? { ...spec, launch_specification: spec.launch_specification?.map(fill) } : fill(spec);
}
