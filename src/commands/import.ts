// Adopts a running fleet. The only write to EC2 is the ownership tags.
import pMap from "p-map";
import { type Adoptee, readAdoptee } from "../aws/adopt.ts";
import type { Ec2 } from "../aws/ec2.ts";
import { describeInstances } from "../aws/instances.ts";
import { describeImage } from "../aws/lookups.ts";
import { createTags } from "../aws/tags.ts";
import { distinct } from "../collections.ts";
import type { Ports } from "../ports.ts";
import { couldHaveLaunched, launchTime } from "../reconcile/instance-tags.ts";
import type { StartingPorts } from "../reconcile/lease.ts";
import { ownershipTags } from "../reconcile/ownership.ts";
import { isAlive } from "../reconcile/slot.ts";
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
import { note } from "../store/draft.ts";
import { claim, disclaim, findOwner, type Owner, ownedIds } from "../store/owners.ts";
import type { Identity, ResourceRecord } from "../store/record.ts";
import { readRecord } from "../store/records.ts";
import type { Table } from "../store/table.ts";
import { marksOf } from "../watch/orphans.ts";
import type { Proposal } from "./assess.ts";
import { type Command, createResource } from "./command.ts";
import { invalidField, invalidSpec, Refusal } from "./refusal.ts";

const ID_FORMS: Readonly<Record<Kind, { pattern: RegExp; example: string }>> = {
  fleet: { pattern: /^sfr-[0-9a-zA-Z-]{36}$/, example: "sfr- and 36 more characters" },
  instance: { pattern: /^sir-[0-9a-z]{8,40}$/, example: "the Spot request's id, which starts with sir-" },
};
// Longer than the API's timeout, so the import that made an unused claim this old is over.
const CLAIM_MS = 60_000;
const NEVER_SENT_TO_EC2 = ["wait_for_fulfillment", "timeouts", "terminate_instances_on_delete"];
const GROUPS = "vpc_security_group_ids";

/** Spec fields that must hold from the first moment, or an autoscaler's next change would be undone. */
type Policy = Partial<Record<"ignore_changes" | "drift_policy", unknown>>;

export interface Imported {
  record: ResourceRecord;
  notes: string[];
}

export async function importResource(
  ports: StartingPorts & { ec2: Ec2 },
  command: Command,
  id: string,
  policy: Policy,
): Promise<Imported> {
  const { kind, name, caller } = command;
  if (!ID_FORMS[kind].pattern.test(id))
    throw invalidField("id", `This is not the id of a ${kind}. Give ${ID_FORMS[kind].example}.`);
  if (await readRecord(ports.table, command)) throw nameTaken(command);
  const adoptee = await readAdoptee(ports.ec2, kind, id);
  if (!adoptee) throw new Refusal("not-found", `EC2 does not know ${id}. Check the id, the account and the region.`);
  const { seen, clientToken, tags } = adoptee.sighting;
  if (!isAlive(seen)) throw new Refusal("conflict", `${id} is ${seen.reportedState}, so there is nothing to adopt.`);
  const stale = await checkUnmanaged(ports, kind, id, tags["spotkeeper:name"], clientToken);

  const instances = await describeInstances(ports.ec2, kind, [id]);
  const { proposal, rootDevices, notes, unread } = await readSpec(ports.ec2, kind, adoptee, instances, policy);
  const identity: Identity = { kind, name, uid: ports.randomId() };
  const now = ports.now();
  if (!(await claim(ports.table, id, identity, now, stale)))
    throw new Refusal("conflict", `${id} is being imported by someone else.`);

  // A fleet tagged but not recorded can be imported again; one recorded but not tagged would be easy to lose.
  const token = clientToken ?? ports.randomId();
  try {
    await createTags(ports.ec2, [id], ownershipTags(identity, token));
    const record = await createResource(ports, identity, proposal, { by: caller, cause: "import" }, (draft) => {
      const target = { spec: draft.record.desired.spec, fallback: 0 };
      // Recorded as an update, so that a stale read without the tags is not taken for drift.
      const update = { target, writes: { setTags: ownershipTags(identity, token), removeTags: [] }, sentAt: draft.now };
      const taggedThrough = instances.reduce((latest, instance) => Math.max(latest, launchTime(instance)), 0);
      const running = { id, seen, built: true, ready: true, everActive: true, calledAt: now, taggedThrough, update };
      draft.record.serving = {
        ...target,
        ...running,
        token,
        generation: 1,
        purpose: "create",
        rootDevices,
        calls: [],
        unread,
      };
      note(draft, "Imported", `${caller} imported ${id}.`);
    });
    if (!record) throw nameTaken(command);
    return { record, notes };
  } catch (error) {
    if ((await readRecord(ports.table, command))?.uid !== identity.uid) await disclaim(ports.table, id, identity);
    throw error;
  }
}

function nameTaken({ kind, name }: Command): Refusal {
  return new Refusal("conflict", `A ${kind} named ${name} is already managed. Choose another name.`);
}

/** The record that is responsible for a fleet, if there is one. */
async function managerOf(
  table: Table,
  kind: Kind,
  id: string,
  taggedName: string | undefined,
  token: string | undefined,
  owner: Owner | undefined,
): Promise<ResourceRecord | undefined> {
  for (const name of distinct([owner?.name, taggedName || undefined])) {
    const record = await readRecord(table, { kind, name });
    if (record && (ownedIds(record).includes(id) || marksOf(record).includes(token ?? ""))) return record;
  }
  return undefined;
}

/** Answers a claim that an import left behind when it crashed. */
async function checkUnmanaged(
  ports: Ports,
  kind: Kind,
  id: string,
  taggedName: string | undefined,
  token: string | undefined,
): Promise<Owner | undefined> {
  const owner = await findOwner(ports.table, id);
  const manager = await managerOf(ports.table, kind, id, taggedName, token, owner);
  if (manager) throw new Refusal("conflict", `${id} is already managed, as ${manager.name}.`);
  return owner && ports.now() > owner.claimedAt + CLAIM_MS ? owner : undefined;
}

interface ReadSpec {
  proposal: Proposal;
  rootDevices: RootDevices;
  notes: string[];
  unread: string[];
}

async function readSpec(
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
    throw new Refusal(
      "invalid",
      `${adoptee.sighting.id} has settings that a spec cannot hold, so a healed fleet would differ. Nothing was changed.`,
      faults,
    );
  }
  const groupless = launchesOf(parsed.spec).filter(hidesGroups);
  const groupsUnknown = groupless.some((launch) => !instances.some((instance) => couldHaveLaunched(launch, instance)));
  const groupsNote = `EC2 does not report the security groups of a launch specification with a public IP, and no instance shows them. If it has any, add ${GROUPS} and apply; that replaces nothing. Until then a new fleet would get the default group.`;
  return {
    proposal: { spec: parsed.spec, userData },
    rootDevices,
    notes: [...notes.map(({ path, message }) => `${path}: ${message}`), ...(groupsUnknown ? [groupsNote] : [])],
    // EC2 shows the On-Demand price on a single request that named none.
    unread: [
      ...NEVER_SENT_TO_EC2,
      ...(kind === "instance" ? ["spot_price"] : []),
      ...(groupless.length > 0 ? [GROUPS] : []),
    ],
  };
}

function hidesGroups(launch: LaunchSpecification): boolean {
  return Boolean(launch.associate_public_ip_address) && !launch.vpc_security_group_ids?.length;
}

/** EC2 never returns the groups of a network interface, but an instance launched from it shows them. */
function withGroupsOf(spec: Spec, instances: readonly LiveInstance[]): Spec {
  const fill = <T extends LaunchSpecification>(launch: T): T => {
    const groups = hidesGroups(launch)
      ? instances.find((instance) => couldHaveLaunched(launch, instance))?.securityGroups
      : undefined;
    return groups?.length ? { ...launch, vpc_security_group_ids: groups } : launch;
  };
  return isFleetSpec(spec) ? { ...spec, launch_specification: spec.launch_specification?.map(fill) } : fill(spec);
}
