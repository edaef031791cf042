import { asError, LocalStackError } from "./errors.ts";

interface Problem {
  codes: string[];
  /** LevelDB gives the system's words for an error, and not its code. */
  words: RegExp;
  cause: string;
  fix: string;
}

const PROBLEMS: readonly Problem[] = [
  { codes: ["ENOSPC"], words: /No space left on device$/, cause: "the disk is full", fix: "Free some space" },
  { codes: ["EDQUOT"], words: /quota exceeded$/i, cause: "the disk quota is used up", fix: "Free some space" },
  {
    codes: ["EFBIG"],
    words: /File too large$/,
    cause: "a file has reached the limit on its size",
    fix: "Raise the limit (ulimit -f)",
  },
  {
    codes: ["EROFS"],
    words: /Read-only file system$/,
    cause: "the file system is read-only",
    fix: "Mount it for writing",
  },
  {
    codes: ["EACCES", "EPERM"],
    words: /(Permission denied|Operation not permitted)$/,
    cause: "permission is denied",
    fix: "Let this user read and write the directory and everything in it",
  },
  {
    codes: ["ENOTDIR", "EEXIST"],
    words: /Not a directory$/,
    cause: "a file is where a folder should be",
    fix: "Move the file away",
  },
  {
    codes: ["EISDIR"],
    words: /Is a directory$/,
    cause: "a folder is where a file should be",
    fix: "Move the folder away",
  },
  { codes: ["ENOENT"], words: /No such file or directory$/, cause: "it was moved or deleted", fix: "Put it back" },
];

export function cannotKeepData(path: string, cause: string, fix: string, thrown?: unknown): LocalStackError {
  return new LocalStackError(`Cannot keep data in ${path}: ${cause}. ${fix}, or choose another --data directory.`, {
    cause: thrown,
  });
}

/** Words a failure of the file system for the user. */
export function storageError(path: string, thrown: unknown): LocalStackError {
  if (thrown instanceof LocalStackError) return thrown;
  const root = causesOf(thrown).at(-1) ?? asError(thrown);
  const { cause, fix } = problemOf(thrown) ?? { cause: root.message, fix: "Check the disk" };
  // A failed rename has the draft as its `path`.
  return cannotKeepData(textOf(root, "dest") ?? textOf(root, "path") ?? path, cause, fix, thrown);
}

/** Words a failure of the LevelDB in `folder`. */
export function databaseError(folder: string, thrown: unknown, fixIfDamaged: string): LocalStackError {
  if (!causesOf(thrown).some(isDamage)) return storageError(folder, thrown);
  return cannotKeepData(folder, "it is damaged", fixIfDamaged, thrown);
}

/** Runs synchronous work on a path, and words its failure. */
export function atPath<T>(path: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw storageError(path, error);
  }
}

export function isSystemError(thrown: unknown): boolean {
  return textOf(asError(thrown), "syscall") !== undefined;
}

/** LevelDB reports a file of its own that is missing or cut short as an I/O error. */
function isDamage(error: Error): boolean {
  const code = textOf(error, "code");
  if (code === "LEVEL_CORRUPTION" || code === "LEVEL_DECODE_ERROR") return true;
  return /: (No such file or directory|Invalid argument)$/.test(error.message);
}

function problemOf(thrown: unknown): Problem | undefined {
  return PROBLEMS.find(({ codes, words }) =>
    causesOf(thrown).some((error) => codes.includes(textOf(error, "code") ?? "") || words.test(error.message)),
  );
}

function causesOf(thrown: unknown): Error[] {
  const error = asError(thrown);
  return error.cause === undefined ? [error] : [error, ...causesOf(error.cause)];
}

function textOf(error: Error, field: string): string | undefined {
  const value: unknown = Reflect.get(error, field);
  return typeof value === "string" ? value : undefined;
}
