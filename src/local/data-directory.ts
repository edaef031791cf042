import { existsSync } from "node:fs";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { Level } from "level";
import { FORMAT } from "../store/format.ts";
import { asError, LocalStackError } from "./errors.ts";

export interface DataDirectory {
  table: string;
  ec2: string;
  close(): Promise<void>;
}

/** Takes a directory for this process alone. */
export async function openDataDirectory(path: string): Promise<DataDirectory> {
  const root = resolve(path);
  const marker = join(root, "spotkeeper-data.json");
  await mkdir(root, { recursive: true }).catch((error) => {
    throw unusable(root, error);
  });
  const format = existsSync(marker) ? await readFormat(marker) : undefined;

  // LevelDB's lock is held by the operating system, so a killed process leaves none behind.
  const lock = new Level(join(root, "lock"));
  await lock.open().catch((error) => {
    if (error.cause?.code !== "LEVEL_LOCKED") throw unusable(root, error.cause ?? error);
    throw new LocalStackError(`${root} is in use by another spotkeeper. Stop it, or choose another --data directory.`);
  });
  // From here on it may hold records that an older release cannot read, and so that release must refuse it.
  if (format !== FORMAT) {
    await writeFile(`${marker}.draft`, `${JSON.stringify({ format: FORMAT })}\n`);
    await rename(`${marker}.draft`, marker);
  }
  return { table: join(root, "table"), ec2: join(root, "ec2"), close: () => lock.close() };
}

async function readFormat(marker: string): Promise<number> {
  const format = Number(/"format"\s*:\s*(\d+)/.exec(await readFile(marker, "utf8"))?.[1]);
  if (Number.isNaN(format)) {
    throw new LocalStackError(`${marker} names no format. Restore it, or choose another --data directory.`);
  }
  if (format > FORMAT) {
    throw new LocalStackError(
      `${marker} is in format ${format}, from a newer spotkeeper; this one reads format ${FORMAT}. ` +
        "Upgrade spotkeeper, or choose another --data directory.",
    );
  }
  return format;
}

function unusable(root: string, thrown: unknown): Error {
  const advice = "Give --data a directory you can write to.";
  return new LocalStackError(`Cannot keep data in ${root}: ${asError(thrown).message}. ${advice}`, { cause: thrown });
}
