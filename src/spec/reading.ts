import type { Fault, Images, RootDevices, Table, UserData } from "./table.ts";
import { join } from "./values.ts";

const MAX_FAULTS = 1_000;
export const MAX_BLOCKS = 20_000;

/** Only `input` is held to patterns and limits: what is stored or already running is taken as it is. */
export type Source = "input" | "stored" | "ec2";

/** Where a canonical block came from. Sorting and expanding lose that, and rules must name the place. */
export interface Origin {
  path: string;
  /** Attributes that already have a fault; rules keep quiet about them. */
  invalid: Set<string>;
  /** The name under which each attribute was written, which may be one of its other spellings. */
  spelt: Map<string, string>;
}

/** What one pass over a document collects. */
export class Reading {
  readonly faults: Fault[] = [];
  readonly notes: Fault[] = [];
  readonly userData: UserData = {};
  readonly parameters = new Map<string, string[]>();
  readonly origins = new Map<object, Origin>();
  readonly source: Source;
  readonly strict: boolean;
  readonly rootDevices: RootDevices;
  readonly images: Images;
  /** The table of the outermost block. */
  root?: Table;
  /** Keeps counting after the list is full. */
  faultCount = 0;
  #blocks = 0;

  constructor(source: Source, rootDevices: RootDevices = {}, images: Images = new Map()) {
    this.source = source;
    this.strict = source === "input";
    this.rootDevices = rootDevices;
    this.images = images;
  }

  /** Returns undefined so that a codec can report and give up in one statement. */
  fault(path: string, message: string): undefined {
    this.faultCount += 1;
    if (this.faultCount <= MAX_FAULTS) this.faults.push({ path, message });
    if (this.faultCount === MAX_FAULTS + 1) {
      this.faults.push({ path: "", message: `has more than ${MAX_FAULTS} faults; the rest are not listed` });
    }
    return undefined;
  }

  /** Bounds the work: lists within lists multiply, and YAML aliases make them cheap to write. */
  admit(blocks: number, path: string): boolean {
    const wasWithin = this.#blocks <= MAX_BLOCKS;
    this.#blocks += blocks;
    if (this.#blocks <= MAX_BLOCKS) return true;
    if (wasWithin) this.fault(path, `the spec is too large: it has more than ${MAX_BLOCKS} blocks`);
    else this.faultCount += 1;
    return false;
  }

  /** The path, as written, of a canonical block or of one of its attributes. */
  pathOf(block: object, name?: string): string {
    const path = this.origins.get(block)?.path ?? "";
    return name === undefined ? path : join(path, this.spellingOf(block, name));
  }

  spellingOf(block: object, name: string): string {
    return this.origins.get(block)?.spelt.get(name) ?? name;
  }
}
