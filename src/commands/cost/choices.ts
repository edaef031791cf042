// The kinds of instance that a spec lets EC2 choose from, also where only a template or requirements name them.
import type { InstanceRequirementsRequest } from "@aws-sdk/client-ec2";
import { requirementsTable } from "../../spec/attributes/requirements.ts";
import { writeFields } from "../../spec/ec2/fields.ts";
import { type Spec, templateReferencesOf, unitTypeOf } from "../../spec/index.ts";
import { type Account, requirementsKey, templateKey } from "../impact/account.ts";
import { type Launch, launchesWith } from "../impact/launches.ts";
import type { Inquiry } from "../impact/lookup.ts";

export interface Choice {
  type: string;
  /** Absent where EC2 chooses it. */
  zone?: string;
  units: number;
  priority?: number;
  /** The most that a unit may cost as Spot. */
  maxPrice?: number;
  /** Present if the type was found by these. */
  requirements?: InstanceRequirementsRequest;
}

export type Choices = Choice[] | { unknown: string };

export async function choicesOf(account: Account, spec: Spec, asker: string): Promise<Choices> {
  const inquiry: Inquiry = { asker, failures: new Map() };
  const references = templateReferencesOf(spec).map(templateKey);
  const launches = launchesWith(spec, await account.templates.find(references, inquiry));
  const unzoned = launches.map((launch) => (launch.availability_zone ? undefined : launch.subnet_id));
  const [subnets, types] = await Promise.all([
    account.subnets.find(unzoned, inquiry),
    typesOf(account, launches, inquiry),
  ]);
  const unitType = unitTypeOf(spec);
  const sizes = await account.types.find(unitType ? types.flat() : [], inquiry);
  if (types.some(({ length }) => length === 0) || inquiry.failures.has(account.types.subject))
    return { unknown: whyUnknown(inquiry) };

  return launches.flatMap((launch, index) => {
    const { availability_zone, subnet_id = "", weighted_capacity: weight = 1, priority } = launch;
    const zone = availability_zone ?? subnets.get(subnet_id)?.zone;
    const maxPrice = Number(launch.spot_price ?? spec.spot_price) || undefined;
    const requirements = requirementsOf(launch);
    return (types[index] ?? []).map((type) => {
      const { vcpus = 1, memoryMiB = 1 } = sizes.get(type) ?? {};
      const units = { vcpu: vcpus, "memory-mib": memoryMiB, weight }[unitType ?? "weight"];
      return { type, zone, units, priority, maxPrice, requirements };
    });
  });
}

function whyUnknown({ failures }: Inquiry): string {
  const [failure] = failures;
  if (failure) return `Could not read ${failure[0]} (${failure[1]}).`;
  return "The launch template or the requirements give no instance type.";
}

function requirementsOf(launch: Launch): InstanceRequirementsRequest | undefined {
  const { instance_type: type, instance_requirements: written, template } = launch;
  if (type) return undefined;
  const sent = written && writeFields(requirementsTable, written, { rootDevices: {}, userData: String });
  return (sent ?? template?.requirements) as InstanceRequirementsRequest | undefined;
}

/** For each launch. A fleet takes only the types that its image can run on. */
async function typesOf(account: Account, launches: readonly Launch[], inquiry: Inquiry): Promise<string[][]> {
  const amis = launches.map((launch) => requirementsOf(launch) && launch.ami);
  const images = await account.images.find(amis, inquiry);
  const keys = launches.map((launch) => {
    const requirements = requirementsOf(launch);
    return requirements && requirementsKey(requirements, images.get(launch.ami ?? "")?.architecture ?? "x86_64");
  });
  const meeting = await account.typesMeeting.find(keys, inquiry);
  return launches.map(({ instance_type: type }, index) => (type ? [type] : (meeting.get(keys[index] ?? "") ?? [])));
}
