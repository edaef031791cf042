import { readAdoptee } from "../aws/adopt.ts";
import type { Ec2 } from "../aws/ec2.ts";
import { describeInstances } from "../aws/instances.ts";
import { createTags } from "../aws/tags.ts";
import { distinct } from "../lib/collections.ts";
import { launchTime } from "../reconcile/instance-tags.ts";
import type { StartingPorts } from "../reconcile/lease.ts";
import { ownershipTags } from "../reconcile/ownership.ts";
import { isAlive } from "../reconcile/slot.ts";
import type { Table } from "../runtime/table.ts";
import type { Kind } from "../spec/index.ts";
import { note } from "../store/draft.ts";
import { claim, disclaim, findOwner, type Owner, ownedIds } from "../store/owners.ts";
import type { Identity, ResourceRecord } from "../store/record.ts";
import { readRecord } from "../store/records.ts";
import { marksOf } from "../watch/orphans.ts";
import type { Ports } from "../workflow/ports.ts";
import { type Command, createResource } from "./command.ts";
import { type Policy, readSpec } from "./import-spec.ts";
import { invalidField, Refusal } from "./refusal.ts";

const ID_FORMS: Readonly<Record<Kind, { pattern: RegExp; example: string }>> = {
  fleet: { pattern: /^sfr-[0-9a-zA-Z-]{36}$/, example: "sfr- and 36 more characters" },
  instance: { pattern: /^sir-[0-9a-z]{8,40}$/, example: "the Spot request's id, which starts with sir-" },
};
// Longer than the API's timeout, so the import that made an unused claim this old is over.
const CLAIM_MS = 60_000;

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
  // EC2 shows the old values until a modify ends. Adopting those would undo it.
  if (seen.state === "modifying") throw new Refusal("conflict", `${id} is being modified. Try again in a moment.`);
  const stale = await checkUnmanaged(ports, kind, id, tags["spotkeeper:name"], clientToken);

  const instances = await describeInstances(ports.ec2, kind, [id]);
  const { proposal, rootDevices, notes, unread, hasOtherTags } = await readSpec(
    ports.ec2,
    kind,
    adoptee,
    instances,
    policy,
  );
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
        adoptedThrough: hasOtherTags ? taggedThrough : undefined,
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
