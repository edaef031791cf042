import {
  accessSync,
  closeSync,
  constants,
  fsyncSync,
  openSync,
  readFileSync,
  renameSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { atPath } from "./storage-error.ts";

export type EntryKind = "file" | "folder";

/** Answers whether the path exists. Throws if it is of the other kind, or cannot be read and written. */
export function checkEntry(path: string, kind: EntryKind): boolean {
  return atPath(path, () => {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return false;
    const isFolder = stats.isDirectory();
    if (isFolder !== (kind === "folder")) {
      throw Object.assign(new Error(`Not a ${kind}`), { code: isFolder ? "EISDIR" : "ENOTDIR" });
    }
    accessSync(path, constants.R_OK | constants.W_OK | (isFolder ? constants.X_OK : 0));
    return true;
  });
}

export function readIfPresent(path: string): string | undefined {
  return atPath(path, () => (statSync(path, { throwIfNoEntry: false }) ? readFileSync(path, "utf8") : undefined));
}

/** Leaves the old contents or the new, whenever the process or the machine stops. */
export function replaceFile(path: string, contents: string): void {
  const draft = `${path}.draft`;
  atPath(path, () => {
    flushed(draft, "w", (descriptor) => writeFileSync(descriptor, contents));
    renameSync(draft, path);
    // So that two replacements reach the disk in order. Windows cannot flush a folder.
    if (process.platform !== "win32") flushed(dirname(path), "r");
  });
}

function flushed(path: string, flags: string, write?: (descriptor: number) => void): void {
  const descriptor = openSync(path, flags);
  try {
    write?.(descriptor);
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
