// The one item that holds for the whole stack: its pause, and which table its records were written in.
import type { StackPause, StackState } from "../model/stack.ts";
import type { Table, TableIdentity } from "../runtime/table.ts";
import { contentOf, plainItem } from "./format.ts";
import type { Ports } from "./ports.ts";
import { readScanState } from "./scan-state.ts";

const KEY = { pk: "stack", sk: "state" };
const RESTORED = "This is not the table that the records were written in, so they may be out of date.";

interface Stored extends StackState {
  table: string;
}

interface Read {
  stored: Stored;
  identity: TableIdentity;
  /** Absent while there is no item. */
  writeId?: string;
}

export async function readStack(table: Table): Promise<StackState> {
  return stateOf(await read(table));
}

/** For whoever is about to act. It also notes the table, the first time, so that a copy of it can be told apart. */
export async function openStack(ports: Ports): Promise<StackState> {
  const found = await read(ports.table);
  if (found.writeId !== undefined || (await write(ports, found, found.stored))) return stateOf(found);
  return readStack(ports.table);
}

/** A pause that is in force stays as it is, unless this one gives a reason. Undefined if another writer came first. */
export async function pauseStack(ports: Ports, pause: StackPause): Promise<StackState | undefined> {
  const found = await read(ports.table);
  if (found.stored.pause && !pause.reason) return stateOf(found);
  const stored = { table: found.stored.table, pause };
  return (await write(ports, found, stored)) ? stateOf({ ...found, stored }) : undefined;
}

/** It also takes the table as the stack's own. Undefined if another writer came first. */
export async function resumeStack(ports: Ports, by: string): Promise<StackState | undefined> {
  const found = await read(ports.table);
  if (!stateOf(found).pause) return stateOf(found);
  return (await write(ports, found, { table: found.identity.id, resumedBy: by })) ? { resumedBy: by } : undefined;
}

function stateOf({ stored: { table, ...state }, identity }: Read): StackState {
  if (table === identity.id) return state;
  return { pause: { by: "spotkeeper", at: identity.createdAt, reason: RESTORED, restored: true } };
}

async function read(table: Table): Promise<Read> {
  const [item, identity] = await Promise.all([table.get(KEY), table.describe()]);
  if (item) return { stored: contentOf<Stored>(item), identity, writeId: String(item.writeId) };
  // A backup from before this item existed. It counts as restored unless a scan has run on it since.
  const isForeign = identity.isRestored && ((await readScanState(table)).finishedAt ?? 0) < identity.createdAt;
  return { stored: { table: isForeign ? "" : identity.id }, identity };
}

function write({ table, randomId }: Ports, { writeId }: Read, stored: Stored): Promise<boolean> {
  const item = plainItem(KEY, stored, { writeId: randomId() });
  return table.put(
    item,
    writeId === undefined ? { is: "absent" } : { is: "equal", attribute: "writeId", value: writeId },
  );
}
