import type { Readable } from "node:stream";

export interface Place {
  file: string;
  line: number;
}

export interface Problem extends Place {
  /** The field, as the source spells it. */
  path?: string;
  message: string;
}

export interface Note {
  file: string;
  line?: number;
  message: string;
}

export interface ConvertedResource {
  kind: "fleet" | "instance";
  name: string;
  /** Compact, valid, and with its user data inline. */
  spec: Record<string, unknown>;
  /** Where it came from, as `file:line`. */
  source: string;
}

export interface ConvertOptions {
  /** Terraform variables, CloudFormation parameters, and references that only a deployment knows. */
  vars: Record<string, string>;
  /** The resource's name, or a prefix when there are several. */
  name?: string;
  /** What the path `-` reads. */
  stdin?: Readable;
  /** Files of Terraform variables or outputs, or of CloudFormation parameters. A later one wins. */
  varFiles?: string[];
}

export interface Conversion {
  resources: ConvertedResource[];
  problems: Problem[];
  notes: Note[];
}
