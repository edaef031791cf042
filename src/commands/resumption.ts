// What resuming the stack would do. It reads EC2 itself, because after a restore no record can be taken at its word.
import { type Intent, intentOf } from "../core/status/intent.ts";
import type { World } from "../core/world.ts";
import { groupBy } from "../lib/collections.ts";
import { isAlive, type Observation } from "../model/observation.ts";
import type { Ref, Resource } from "../model/resource.ts";
import { otherStackIn, ownerNameIn } from "../model/tags.ts";
import type { Kind } from "../spec/index.ts";
import { MissingDocument } from "../store/documents.ts";
import { NewerFormat } from "../store/format.ts";
import { recordPages } from "../store/records.ts";
import { Census, isKnown } from "../watch/orphans.ts";
import { takeSurvey } from "../watch/survey.ts";
import type { Ec2Readers } from "../workflow/inventory.ts";
import { obstacleAmong } from "../workflow/namesakes.ts";
import { type CorePorts, worldOf } from "../workflow/world.ts";

export type PendingWork = Ref & Intent;

const UNREADABLE: Intent = { action: "none", message: "Its record cannot be read, so it is left alone." };

export async function pendingWork(ports: CorePorts & Ec2Readers): Promise<PendingWork[]> {
  return (await Promise.all([pendingOf(ports, "fleet"), pendingOf(ports, "instance")])).flat();
}

async function pendingOf(ports: CorePorts & Ec2Readers, kind: Kind): Promise<PendingWork[]> {
  const survey = await takeSurvey(ports, kind, false);
  const tagged = survey.listed.filter(({ tags }) => ownerNameIn(tags));
  const byName = groupBy(tagged, ({ tags }) => ownerNameIn(tags) ?? "");
  const census = new Census(undefined);
  const work: PendingWork[] = [];
  for await (const page of recordPages(ports.table, kind)) {
    census.add(page);
    work.push(...page.unreadable.map((name) => ({ kind, name, ...UNREADABLE })));
    const [spec] = await Promise.all([ports.documents.specsOf(...page.items), survey.include(page.items)]);
    for (const record of page.items) {
      const world = worldOf(ports, spec, survey.readingFor(record));
      const intent = await judge(ports, record, world, byName.get(record.name) ?? []);
      if (intent) work.push({ kind, name: record.name, ...intent });
    }
  }
  const orphans = tagged
    .filter((one) => isAlive(one.observed) && !isKnown(one, census.marks) && !otherStackIn(one.tags, ports.stackName))
    .map(({ id, tags }) => ({ id, name: ownerNameIn(tags) ?? "" }))
    .filter(
      ({ id, name }) => census.covers(name) && !work.some((one) => one.name === name && one.message.includes(id)),
    );
  const asOrphan = (id: string): string => `${id} runs with these tags and is in no record. Import it, or cancel it.`;
  return [
    ...work,
    ...orphans.map(({ id, name }): PendingWork => ({ kind, name, action: "none", message: asOrphan(id) })),
  ];
}

async function judge(
  ports: CorePorts,
  record: Resource,
  world: World,
  tagged: readonly Observation[],
): Promise<Intent | undefined> {
  try {
    return intentOf(
      record,
      world,
      await obstacleAmong(ports, tagged, record, world.traits(world.spec(record.desired.spec))),
    );
  } catch (error) {
    if (error instanceof NewerFormat || error instanceof MissingDocument) return UNREADABLE;
    throw error;
  }
}
