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
