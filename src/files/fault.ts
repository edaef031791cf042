/** One thing wrong with an input file. */
export interface Fault {
  file: string;
  /** Absent when the fault is in the file as a whole. */
  line?: number;
  path?: string;
  message: string;
}

export function formatFault({ file, line, path, message }: Fault): string {
  return `${file}${line === undefined ? "" : `:${line}`}: ${path ? `${path}: ` : ""}${message}`;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function joinPath(path: string, key: string | number): string {
  if (typeof key === "number") return `${path}[${key}]`;
  return path === "" ? key : `${path}.${key}`;
}
