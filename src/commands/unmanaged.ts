import type { Unmanaged } from "../api/model.ts";
import { listFleets } from "../aws/describe-fleets.ts";
import type { Ec2 } from "../aws/ec2.ts";
import { ownerNameIn } from "../reconcile/ownership.ts";
import { isAlive } from "../reconcile/slot.ts";
import type { Sighting } from "../reconcile/world.ts";
import { listRecords } from "../store/records.ts";
import { isKnown, marksOf } from "../watch/orphans.ts";
import type { Ports } from "../workflow/ports.ts";

export async function listUnmanaged(ports: Ports & { ec2: Ec2 }): Promise<Unmanaged[]> {
  const running = (await listFleets(ports.ec2)).filter((fleet) => isAlive(fleet.seen));
  const [names, marks, unreadable] = [new Set<string>(), new Set<string>(), new Set<string | undefined>()];
  let after: string | undefined;
  do {
    const page = await listRecords(ports.table, "fleet", after);
    for (const name of [...page.items.map((record) => record.name), ...page.unreadable]) names.add(name);
    for (const name of page.unreadable) unreadable.add(name);
    for (const mark of page.items.flatMap(marksOf)) marks.add(mark);
    after = page.next;
  } while (after !== undefined);

  return running
    .filter((fleet) => !isKnown(fleet, marks) && !unreadable.has(ownerNameIn(fleet.tags)))
    .sort((a, b) => (a.id < b.id ? -1 : 1))
    .map((fleet) => {
      const suggested_name = freeName(fleet, names);
      names.add(suggested_name);
      const { id, seen, tags } = fleet;
      return {
        id,
        state: seen.state,
        target_capacity: seen.target,
        fulfilled_capacity: seen.fulfilled,
        tags,
        suggested_name,
      };
    });
}

function freeName({ id, tags }: Sighting, taken: ReadonlySet<string>): string {
  const tagged = (ownerNameIn(tags) ?? tags.Name ?? "").replace(/[^A-Za-z0-9_-]+/g, "-").replace(/^[_-]+|-+$/g, "");
  const base = tagged.slice(0, 56) || id;
  let name = base;
  for (let copy = 2; taken.has(name); copy++) name = `${base}-${copy}`;
  return name;
}
