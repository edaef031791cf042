// Asks AWS what one plan needs to know, all at once where it can: templates and running instances name further things.
import type { Image, InstanceType, Subnet, Template, Volume } from "../../aws/lookups.ts";
import { quotaFamilyOf, STANDARD_FAMILY } from "../../aws/quotas.ts";
import { distinct } from "../../lib/collections.ts";
import type { InstanceFacts } from "../../model/observation.ts";
import { blueprintsOf, policyOf, poolsOf, type Spec, templateReferencesOf, unitTypeOf } from "../../spec/index.ts";
import { type Account, templateKey } from "./account.ts";
import { type Launch, launchesWith } from "./launches.ts";
import type { Found, Inquiry, Lookup } from "./lookup.ts";

/** A fleet's instances come from a few pools, so a sample shows their volumes. */
const SAMPLED_INSTANCES = 50;

export interface Facts {
  launches: Launch[];
  templates: Found<Template>;
  images: Found<Image>;
  subnets: Found<Subnet>;
  groups: Found<{ vpc?: string }>;
  keyPairs: Found<true>;
  types: Found<InstanceType>;
  alarms: Found<string>;
  quotas: Found<number>;
  /** The region's Spot instances by type. Undefined, like `volumes`, if they could not be read. */
  spotUsage?: ReadonlyMap<string, number>;
  volumes?: Volume[];
}

export interface Subject {
  spec: Spec;
  /** Of the fleets that run now. */
  runningSpecs: readonly Spec[];
  instances: readonly InstanceFacts[];
}

export async function gatherFacts(account: Account, subject: Subject, inquiry: Inquiry): Promise<Facts> {
  const { spec, runningSpecs, instances } = subject;
  const references = templateReferencesOf(spec).map(templateKey);
  const askedTemplates = account.templates.find(references, inquiry);
  const askedLaunches = askedTemplates.then((templates) => launchesWith(spec, templates));
  const askedUsage = account.spotUsage.find(["all"], inquiry).then((found) => found.get("all") ?? undefined);
  const ask = async <T>(
    lookup: Lookup<T>,
    keysOf: (launch: Launch) => string | string[] | undefined,
    more: readonly (string | undefined)[] = [],
  ): Promise<Found<T>> => lookup.find([...(await askedLaunches).flatMap(keysOf), ...more], inquiry);

  const runningAmis = runningSpecs.flatMap(blueprintsOf).map(({ ami }) => ami);
  const runningTypes = [...instances, ...runningSpecs.flatMap(poolsOf)].map((one) => one.instance_type);
  const askedTypes = ask(account.types, (launch) => launch.instance_type, runningTypes);
  const allTypes = async (): Promise<Found<InstanceType>> => {
    const [own, usage] = await Promise.all([askedTypes, askedUsage]);
    const others = [...(usage?.keys() ?? [])].filter((type) => !own.has(type));
    return inquiry.failures.has(account.types.subject)
      ? own
      : new Map([...own, ...(await account.types.find(others, inquiry))]);
  };
  const sample = sampleOf(instances).join(",");
  const [templates, launches, spotUsage, images, subnets, groups, keyPairs, types, quotas, alarms, volumes] =
    await Promise.all([
      askedTemplates,
      askedLaunches,
      askedUsage,
      ask(account.images, ({ ami }) => ami, runningAmis),
      ask(account.subnets, (launch) => launch.subnet_id),
      ask(account.groups, (launch) => launch.vpc_security_group_ids),
      ask(account.keyPairs, (launch) => launch.key_name),
      allTypes(),
      ask(account.quotas, (launch) => familyOf(spec, launch)),
      account.alarms.find(policyOf(spec).rollout.alarms, inquiry),
      account.volumes.find(sample ? [sample] : [], inquiry).then((found) => found.get(sample) ?? undefined),
    ]);
  return { templates, launches, spotUsage, images, subnets, groups, keyPairs, types, quotas, alarms, volumes };
}

/** Where EC2 chooses the types, the vCPUs are known only if the capacity is counted in them. */
export function familyOf(
  spec: Spec,
  { instance_type: type, instance_requirements: asked }: Launch,
): string | undefined {
  if (type) return quotaFamilyOf(type);
  return asked && unitTypeOf(spec) === "vcpu" && !asked.accelerator_count?.min ? STANDARD_FAMILY : undefined;
}

/** One of each type and template version comes first. */
function sampleOf(instances: readonly InstanceFacts[]): string[] {
  const unlike = new Map(instances.map((one) => [`${one.instance_type} ${one.launch_template_version}`, one.id]));
  return distinct([...unlike.values(), ...instances.map(({ id }) => id)]).slice(0, SAMPLED_INSTANCES);
}
