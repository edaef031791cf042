// Turns a running fleet into the spec that would make it.
import pMap from "p-map";
import type { Ec2 } from "../aws/ec2.ts";
import { describeImage } from "../aws/lookups.ts";
import { couldHaveLaunched, lacksTags } from "../core/fleet/instance-tags.ts";
import { distinct } from "../lib/collections.ts";
import type { Adoptee } from "../model/backend.ts";
import type { Instance } from "../model/observation.ts";
import { type Tags, userTagsIn } from "../model/tags.ts";
import {
  type Kind,
  type LaunchSpecification,
  launchesOf,
  mapLaunches,
  parseSpec,
  poolOf,
  type RootDevices,
  type Spec,
  type Unread,
  unusualInstanceSettings,
  withInstanceSettings,
} from "../spec/index.ts";
import { checkSize, type Proposal } from "./proposal.ts";
import { invalidSpec, Refusal } from "./refusal.ts";

/** Spec fields that must hold from the first moment, or an autoscaler's next change would be undone. */
export type Policy = Readonly<Record<string, unknown>>;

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
  instances: readonly Instance[],
  policy: Policy,
): Promise<ReadSpec> {
  const amis = distinct(launchesOf(adoptee.observation.spec).map((launch) => launch.ami));
  const images = await pMap(amis, async (ami) => [ami, (await describeImage(ec2, ami))?.rootDevice] as const, {
    concurrency: 4,
  });
  const rootDevices = Object.fromEntries(images.flatMap(([ami, device]) => (device ? [[ami, device]] : [])));
  const { spec, userData, unsupported, notes } = adoptee.readBack(rootDevices);

  const settings = kind === "instance" ? instances[0]?.settings : undefined;
  const requested = { ...withGroupsOf(spec, instances), ...policy };
  const whole = parseSpec(kind, withInstanceSettings(requested, unusualInstanceSettings(settings ?? {})));
  // The request may have tags that its instance's settings would ban. That is no reason to refuse it.
  const parsed = whole.ok ? whole : parseSpec(kind, requested);
  const faults = [...unsupported, ...(parsed.ok ? [] : parsed.faults)];
  if (faults.some(({ path }) => Object.keys(policy).some((field) => path.startsWith(field)))) throw invalidSpec(faults);
  if (!parsed.ok || faults.length > 0) {
    const message = `${adoptee.observation.id} has settings that a spec cannot hold, so a healed fleet would differ. Nothing was changed.`;
    throw new Refusal("invalid", message, faults);
  }

  checkSize(parsed.spec);

  const groupless = launchesOf(parsed.spec).filter(hidesGroups);
  const groups = Object.fromEntries(
    groupless.map((launch) => [poolOf(launch), witnessOf(launch, instances)?.securityGroups[0] ?? null]),
  );
  const scriptUnknown = adoptee.hidesUserData;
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
    unread: {
      groups,
      userData: scriptUnknown || undefined,
      instanceTags: unechoedTags(kind, parsed.spec, instances),
      settings,
    },
    hasOtherTags,
  };
}

function unechoedTags(kind: Kind, spec: Spec, [first, ...others]: readonly Instance[]): Tags | undefined {
  const launches = kind === "fleet" ? launchesOf(spec) : [];
  if (!first || launches.length === 0 || launches.some(({ tags = {} }) => Object.keys(tags).length > 0))
    return undefined;
  const shared = Object.entries(userTagsIn(first.tags)).filter(([key, value]) =>
    others.every(({ tags }) => tags[key] === value),
  );
  return shared.length > 0 ? Object.fromEntries(shared) : undefined;
}

function hidesGroups(launch: LaunchSpecification): boolean {
  return Boolean(launch.associate_public_ip_address) && !launch.vpc_security_group_ids?.length;
}

function witnessOf(launch: LaunchSpecification, instances: readonly Instance[]): Instance | undefined {
  return instances.find((instance) => couldHaveLaunched(launch, instance));
}

/** EC2 never returns the groups of a network interface, but an instance launched from it shows them. */
function withGroupsOf(spec: Spec, instances: readonly Instance[]): Spec {
  return mapLaunches(spec, (launch) => {
    const witness = hidesGroups(launch) ? witnessOf(launch, instances) : undefined;
    return witness && !witness.hasDefaultGroup ? { ...launch, vpc_security_group_ids: witness.securityGroups } : launch;
  });
}
