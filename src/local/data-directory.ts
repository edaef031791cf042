import { randomUUID } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { Level } from "level";
import { checkEntry, type EntryKind, readIfPresent, replaceFile } from "./data-files.ts";
import { LocalStackError } from "./errors.ts";
import { formatMarker, type Marker, markerAtOpening, newTableIdentity, parseMarker } from "./marker.ts";
import { newStackName } from "./stack-name.ts";
import { atPath, cannotKeepData, databaseError, storageError } from "./storage-error.ts";

export interface DataDirectory {
  /** The stack's name. */
  name: string;
  table: string;
  ec2: string;
  /** Aborted, with a message for the user, by the first read or write that fails. Nothing is written after that. */
  storage: AbortController;
  identity(): Marker;
  reidentify(): void;
  /** Makes every copy of `table/` taken so far count as a backup. Its failure goes to `storage`. */
  renewSeal(): void;
  close(): Promise<void>;
}

const MARKER = "spotkeeper-data.json";
/** LevelDB leaves alone a file whose name it does not know. */
const SEAL = "table/spotkeeper-seal";
const LAYOUT: Readonly<Record<string, EntryKind>> = {
  lock: "folder",
  table: "folder",
  ec2: "folder",
  "ec2/ec2.jsonl": "file",
};

/** Takes a directory for this process alone. */
export async function openDataDirectory(path: string, storage: AbortController): Promise<DataDirectory> {
  const root = resolve(path);
  atPath(root, () => mkdirSync(root, { recursive: true }));
  checkEntry(root, "folder");
  // A newer release's directory is refused before anything in it is touched.
  readMarker(root);
  const present = checkLayout(root, []);
  const lock = await takeLock(root);
  try {
    return { ...keep(root, present, lock, storage), table: join(root, "table"), ec2: join(root, "ec2"), storage };
  } catch (error) {
    await lock.close();
    throw error;
  }
}

function keep(
  root: string,
  presentAtOpening: readonly string[],
  lock: Level,
  storage: AbortController,
): Omit<DataDirectory, "table" | "ec2" | "storage"> {
  // Read again, since the last holder of the lock changed it as it closed.
  const stored = readMarker(root);
  let seal = readSeal(root);
  let marker = markerAtOpening(stored, seal, { name: newStackName(), ...newTableIdentity() });
  let present = presentAtOpening;
  let inUse = false;

  function write(change: Partial<Marker>): void {
    replaceFile(join(root, MARKER), formatMarker({ ...marker, ...change }));
    marker = { ...marker, ...change };
  }

  function replaceSeal(): void {
    present = checkLayout(root, present);
    // A new seal would pass the copy off as the table that was running.
    if (readSeal(root) !== seal) {
      throw cannotKeepData(join(root, "table"), "it was replaced while in use", "Start again to use what is there");
    }
    const next = randomUUID();
    // A crash between any two of these leaves a seal that the marker accepts.
    write({ seals: [seal, next] });
    replaceFile(join(root, SEAL), `${next}\n`);
    write({ seals: [next] });
    seal = next;
    inUse = true;
  }

  function renewSeal(): void {
    if (storage.signal.aborted) return;
    try {
      replaceSeal();
    } catch (error) {
      storage.abort(storageError(root, error));
    }
  }

  // From here on it may hold records that an older release cannot read, and so that release must refuse it.
  if (!stored) write({});
  return {
    name: marker.name,
    identity: () => marker,
    reidentify: () => write(newTableIdentity()),
    renewSeal,
    close: () => {
      if (inUse) renewSeal();
      return lock.close();
    },
  };
}

function readMarker(root: string): Marker | undefined {
  const path = join(root, MARKER);
  const text = readIfPresent(path);
  return text === undefined ? undefined : parseMarker(path, text);
}

function readSeal(root: string): string | null {
  return readIfPresent(join(root, SEAL))?.trim() ?? null;
}

/** Answers the entries that exist. Those seen `before` must: writes to an open file that was deleted are lost unheard. */
function checkLayout(root: string, before: readonly string[]): string[] {
  const present = Object.entries(LAYOUT).flatMap(([name, kind]) => (checkEntry(join(root, name), kind) ? [name] : []));
  const gone = before.find((name) => !present.includes(name));
  if (gone) throw cannotKeepData(join(root, gone), "it was moved or deleted while in use", "Put it back");
  return present;
}

/** LevelDB's lock is held by the operating system, so a killed process leaves none behind. */
async function takeLock(root: string): Promise<Level> {
  const path = join(root, "lock");
  const lock = new Level(path);
  await lock.open().catch((error) => {
    if (error.cause?.code !== "LEVEL_LOCKED") throw databaseError(path, error, "Remove it, as it holds no data");
    throw new LocalStackError(`${root} is in use by another spotkeeper. Stop it, or choose another --data directory.`);
  });
  return lock;
}
