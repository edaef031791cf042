import { isAlive, type Observation } from "../model/observation.ts";
import { otherStackIn, ownerNameIn, type Tags } from "../model/tags.ts";
import { recordPages } from "../store/records.ts";
import { isKnown, marksOf } from "../watch/orphans.ts";
import { listAll } from "../watch/survey.ts";
import type { Ec2Readers } from "../workflow/inventory.ts";
import type { CorePorts } from "../workflow/world.ts";

export interface Unmanaged {
  id: string;
  state: string;
  target_capacity: number;
  fulfilled_capacity: number;
  tags: Tags;
  suggested_name: string;
}

export async function listUnmanaged(ports: CorePorts & Ec2Readers): Promise<Unmanaged[]> {
  const running = (await listAll(ports, "fleet")).filter(({ observed }) => isAlive(observed));
  const [names, marks, unreadable] = [new Set<string>(), new Set<string>(), new Set<string | undefined>()];
  for await (const page of recordPages(ports.table, "fleet")) {
    for (const name of [...page.items.map((record) => record.name), ...page.unreadable]) names.add(name);
    for (const name of page.unreadable) unreadable.add(name);
    for (const mark of page.items.flatMap(marksOf)) marks.add(mark);
  }

  return running
    .filter((fleet) => !isKnown(fleet, marks) && !unreadable.has(ownerNameIn(fleet.tags)))
    .filter(({ tags }) => !otherStackIn(tags, ports.stackName))
    .sort((a, b) => (a.id < b.id ? -1 : 1))
    .map((fleet) => {
      const suggested_name = freeName(fleet, names);
      names.add(suggested_name);
      const { id, observed, tags } = fleet;
      return {
        id,
        state: observed.state,
        target_capacity: observed.target,
        fulfilled_capacity: observed.fulfilled,
        tags,
        suggested_name,
      };
    });
}

function freeName({ id, tags }: Observation, taken: ReadonlySet<string>): string {
  const tagged = (ownerNameIn(tags) ?? tags.Name ?? "").replace(/[^A-Za-z0-9_-]+/g, "-").replace(/^[_-]+|-+$/g, "");
  const base = tagged.slice(0, 56) || id;
  let name = base;
  for (let copy = 2; taken.has(name); copy++) name = `${base}-${copy}`;
  return name;
}
