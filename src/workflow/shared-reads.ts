// EC2 allows an account three fleet describes a second, and a thousand executions may be waiting at once. So they share
// one budget. Whoever gets a turn also reads for those that did not, and leaves the answers in the table.
import pMap from "p-map";
import { distinct } from "../lib/collections.ts";
import type { Reader } from "../model/backend.ts";
import type { Observation } from "../model/observation.ts";
import type { Key, Table } from "../runtime/table.ts";
import { contentOf, expiring, FIRST_FORMAT, packedItem } from "../store/format.ts";
import { takeToken } from "../store/pacing.ts";
import type { Ports } from "../store/ports.ts";
import type { Reading } from "./world.ts";

const IDS_PER_READ = 100;
const MAX_AGE_MS = 10_000;

interface Shared {
  at: number;
  id: string;
  observation: Observation | null;
}

function sharedKey(id: string): Key {
  return { pk: `observation#${id}`, sk: "observation" };
}

/**
 * Reads fleets, or answers undefined after asking the next reader to.
 * `since` is how old an answer left in the table may be; without it, none is looked for.
 */
export async function readShared(
  { table, now }: Ports,
  backend: string,
  { budget, describe }: Reader,
  ids: readonly string[],
  since: number | undefined,
): Promise<Reading | undefined> {
  const at = now();
  const left = since === undefined ? undefined : await collect(table, ids, Math.max(since, at - MAX_AGE_MS));
  if (left) return left;

  const pk = `wanted#${backend}`;
  if (budget && !(await takeToken(table, `describe#${backend}`, at, budget.perSecond, budget.burst))) {
    await Promise.all(
      ids.map((sk) => table.put({ pk, sk, format: FIRST_FORMAT, ...expiring(at, 1) }, { is: "absent" })),
    );
    return undefined;
  }
  const wanted = await wantedIds(table, pk, ids[0]);
  const found = new Map((await describe(distinct([...ids, ...wanted]))).map((one) => [one.id, one]));
  const reading = (of: readonly string[]): Reading => ({
    observedAt: at,
    observations: new Map(of.map((id) => [id, found.get(id) ?? null])),
  });
  await leave(table, reading(wanted.filter((id) => !ids.includes(id))));
  await pMap(wanted, (sk) => table.delete({ pk, sk }), { concurrency: 16 });
  return reading(ids);
}

/** Leaves a reading for another execution, or for this one's next step. */
export async function leave(table: Table, { observedAt: at, observations }: Reading): Promise<void> {
  const put = ([id, observation]: [string, Observation | null]): Promise<boolean> => {
    const shared: Shared = { at, id, observation };
    const item = packedItem(sharedKey(id), shared, { at, ...expiring(at, 1) });
    return table.put(item, { is: "atMost", attribute: "at", value: at });
  };
  await pMap(observations, put, { concurrency: 16 });
}

/** Starting from our own id, a random place, keeps a long list from always serving the same fleets first. */
async function wantedIds(table: Table, pk: string, after: string | undefined): Promise<string[]> {
  const later = (await table.query({ pk, after, limit: IDS_PER_READ })).items;
  const room = IDS_PER_READ - later.length;
  const earlier = room > 0 ? (await table.query({ pk, limit: room })).items : [];
  return distinct([...later, ...earlier].map((item) => item.sk));
}

async function collect(table: Table, ids: readonly string[], since: number): Promise<Reading | undefined> {
  const items = await table.getMany(ids.map(sharedKey));
  const fresh = items.map((item) => contentOf<Shared>(item)).filter(({ at }) => at >= since);
  if (fresh.length < ids.length) return undefined;
  return {
    observedAt: Math.min(...fresh.map(({ at }) => at)),
    observations: new Map(fresh.map(({ id, observation }) => [id, observation])),
  };
}
