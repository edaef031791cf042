// The vocabulary in which attributes are declared. The declarations themselves are in attributes/.
import type { Reading } from "./reading.ts";

export type { Kind } from "./kind.ts";
export type Fields = Record<string, unknown>;
/** Base64 user data, by the SHA-256 of its bytes. */
export type UserData = Record<string, string>;
/** The name of each AMI's root device. */
export type RootDevices = Record<string, string>;
/** The AMI id that each SSM parameter stands for. */
export type Images = ReadonlyMap<string, string>;
/** The SSM parameters that a spec names, each with the paths at which it does. */
export type ParameterUses = ReadonlyMap<string, readonly string[]>;
/** What an edit costs: a write to the running resource, a new resource, or no write to EC2 at all. */
export type ChangeClass = "in-place" | "replace" | "local";

export interface Fault {
  path: string;
  message: string;
}

/** What a codec accepts, as data: the JSON Schema, the reference and the diff are driven by it. */
export type Shape =
  | { type: "string"; pattern?: string; list?: boolean }
  | { type: "integer" | "number"; min?: number; max?: number }
  | { type: "enum"; values: readonly string[] }
  | { type: "boolean" | "price" | "time" | "duration" | "script" }
  | { type: "set"; of: Shape; max: number }
  | { type: "tags"; max: number; pairs?: true }
  | { type: "block"; table: Table }
  | { type: "blocks"; table: Table; max: number };

export interface Ec2Context {
  rootDevices: RootDevices;
  userData: (sha256: string) => string;
}

export interface Codec<T> {
  shape: Shape;
  /** The canonical value of input that is not blank. Undefined if it means "absent", or if a fault was reported. */
  parse(input: unknown, path: string, reading: Reading): T | undefined;
  /** Only where the SDK wants something other than the canonical value. */
  toEc2?(value: T, context: Ec2Context): unknown;
}

/** Where an attribute lives in EC2's shapes. Without `write` and `read`, the value is simply at `path`. */
export interface Mapping {
  path: string;
  /** Further keys that `read` accounts for. */
  claims?: readonly string[];
  write?(value: unknown, target: Fields, block: Fields, context: Ec2Context): void;
  read?(source: Fields, path: string, reading: Reading, codec: Codec<unknown>): unknown;
}

export interface Mutable {
  /** How an event names it. */
  label: string;
  /** The reason under which a change by someone else is reported. */
  drift: string;
  /** Every modify call must state it, changed or not. */
  alwaysSent?: true;
}

export interface Attribute {
  doc: string;
  class: ChangeClass;
  codec: Codec<unknown>;
  /** A dotted path or a mapping; null for what is never part of the request. */
  ec2: string | Mapping | null;
  /** The member of the request that `ec2` is relative to. */
  within?: string;
  required?: true;
  /** Equal to leaving the attribute out. The canonical form omits it, unless `filled`. */
  default?: unknown;
  filled?: true;
  /** Sent even when omitted, because EC2's own default differs or depends on the AMI. */
  sendDefault?: true;
  /** EC2 refuses the attribute in some combinations, even at its default. */
  sendIf?(block: Fields): boolean;
  /** EC2 can change it on a running fleet, unless that is a one-time fleet. So others can too, and it can drift. */
  mutable?: Mutable;
  /** No request carries it: it is set on the instance after launch, and can drift there. */
  onInstance?: {
    /** The member of `DescribeInstances` that shows it. */
    ec2: string;
    /** What an instance has if neither its AMI nor its account says otherwise. */
    usual: unknown;
    /** Every instance starts with `usual`, so removing the attribute puts that back. */
    isRestored?: true;
  };
  /** Other names under which the same value may be written. */
  spellings?: Record<string, { doc: string; codec: Codec<unknown> }>;
  /** How a plan shows the attribute, where that is not its name and value. */
  shown?: { name: string; prefix: string };
}

export type Attributes = Record<string, Attribute>;

export interface TableOptions {
  /** Names that are refused with advice of their own. */
  refused?: Record<string, string>;
  /** A block that Terraform puts around some of the attributes. It is read as if they stood outside it. */
  wrapper?: { name: string; holds: readonly string[] };
  /** EC2 keys that say nothing about the configuration. */
  outputOnly?: readonly string[];
  /** EC2 keys the spec cannot express, and the value at which they have no effect. */
  neutral?: Record<string, unknown>;
  /** In a repeated block, an entry with no fields means something. Otherwise it is skipped. */
  mayBeEmpty?: true;
  /** Fills in values that depend on others. `written` still holds the defaults that were spelt out. */
  derive?(written: Fields, reading: Reading): void;
}

/** `T` is the canonical form of a block of these attributes. */
export interface Table<T = unknown> extends TableOptions {
  name: string;
  attributes: Attributes;
  entries: readonly (readonly [string, Attribute])[];
  readonly canonical?: T;
}

type AlwaysThere = { required: true } | { filled: true };
type ValueOf<A extends Attribute> = NonNullable<ReturnType<A["codec"]["parse"]>>;
type Flat<T> = { [K in keyof T]: T[K] };

export type Canonical<A extends Attributes> = Flat<
  { [K in keyof A as A[K] extends AlwaysThere ? K : never]: ValueOf<A[K]> } & {
    [K in keyof A as A[K] extends AlwaysThere ? never : K]?: ValueOf<A[K]>;
  }
>;

export function table<A extends Attributes>(
  name: string,
  attributes: A,
  options: TableOptions = {},
): Table<Canonical<A>> {
  return { name, attributes, entries: Object.entries(attributes), ...options };
}

/** The table of a block, or of each member of a repeated block. */
export function nestedTable({ codec: { shape } }: Attribute): Table | undefined {
  return shape.type === "block" || shape.type === "blocks" ? shape.table : undefined;
}

/** Every attribute at any depth, parents first. A repeated block appears in a path as `name[]`. */
export function walkAttributes(root: Table, prefix = ""): { path: string; attribute: Attribute }[] {
  return root.entries.flatMap(([name, attribute]) => {
    const path = prefix + name;
    const nested = nestedTable(attribute);
    const separator = attribute.codec.shape.type === "blocks" ? "[]." : ".";
    return [{ path, attribute }, ...(nested ? walkAttributes(nested, path + separator) : [])];
  });
}
