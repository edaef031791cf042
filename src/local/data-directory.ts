import { existsSync } from "node:fs";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { Level } from "level";
import { asError, LocalStackError } from "./errors.ts";

export interface DataDirectory {
  table: string;
  ec2: string;
  close(): Promise<void>;
}

const FORMAT = 1;

/** Takes a directory for this process alone. */
export async function openDataDirectory(path: string): Promise<DataDirectory> {
  const root = resolve(path);
  const marker = join(root, "spotkeeper-data.json");
  await mkdir(root, { recursive: true }).catch((error) => {
    throw unusable(root, error);
  });
  if (existsSync(marker)) await checkFormat(marker);

  // LevelDB's lock is held by the operating system, so a killed process leaves none behind.
  const lock = new Level(join(root, "lock"));
  await lock.open().catch((error) => {
    if (error.cause?.code !== "LEVEL_LOCKED") throw unusable(root, error.cause ?? error);
    throw new LocalStackError(`${root} is in use by another spotkeeper. Stop it, or choose another --data directory.`);
  });
  if (!existsSync(marker)) {
    await writeFile(`${marker}.draft`, `${JSON.stringify({ format: FORMAT })}\n`);
    await rename(`${marker}.draft`, marker);
  }
  return { table: join(root, "table"), ec2: join(root, "ec2"), close: () => lock.close() };
}

async function checkFormat(marker: string): Promise<void> {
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
}

function unusable(root: string, thrown: unknown): Error {
  const advice = "Give --data a directory you can write to.";
  return new LocalStackError(`Cannot keep data in ${root}: ${asError(thrown).message}. ${advice}`, { cause: thrown });
}
