import { readFileSync, statSync } from "node:fs";
import { basename, isAbsolute, join, resolve } from "node:path";
import { asFileError, MAX_FILE_BYTES } from "../../files/text.ts";
import { parseJson } from "../documents.ts";
import { Fault, HardFault } from "../fault.ts";
import { parseFile } from "../hcl/parse.ts";
import {
  type Attribute,
  attributeOf,
  type Block,
  type Body,
  blockAsObject,
  blocksOf,
  referenceText,
} from "../hcl/syntax.ts";
import { Budget } from "../limits.ts";
import type { Place } from "../types.ts";
import type { FileValue } from "../vars.ts";
import { bodyOfJson } from "./json-syntax.ts";

export interface ModuleFile {
  file: string;
  body: Body;
  /** False for a neighbour that is read only for its variables, locals, providers and scaling. */
  wanted: boolean;
}

export function parseModuleFile(file: string, text: string): Body {
  return /^\s*\{/.test(text) ? bodyOfJson(parseJson(text, file)) : parseFile(text, file);
}

function addressOf(block: Block): string {
  if (block.type === "resource") return block.labels.join(".");
  const alias = block.type === "provider" ? referenceText(attributeOf(block, "alias")) : undefined;
  return [block.type === "variable" ? "var" : block.type, ...block.labels, ...(alias ? [alias] : [])].join(".");
}

function nestedType(block: Block): string | undefined {
  return block.type === "dynamic" ? block.labels[0] : block.type;
}

/** An override file replaces attributes one by one and nested blocks by type; only `lifecycle` is merged. */
function overridden(base: Block, override: Block): Block {
  const replaced = new Set(override.blocks.map(nestedType));
  const nested = override.blocks.map((block) => {
    const earlier = block.type === "lifecycle" ? base.blocks.find(({ type }) => type === "lifecycle") : undefined;
    return earlier ? overridden(earlier, block) : block;
  });
  const kept = base.blocks.filter((block) => !replaced.has(nestedType(block)));
  return { ...base, attributes: new Map([...base.attributes, ...override.attributes]), blocks: [...kept, ...nested] };
}

interface Declaration<T> {
  item: T;
  wanted: boolean;
  rival?: Place;
}

/** A named file's declaration beats a neighbour's. Two of equal standing are an error once they are used. */
function declare<T extends Place>(table: Map<string, Declaration<T>>, key: string, item: T, wanted: boolean): void {
  const earlier = table.get(key);
  if (!earlier || (wanted && !earlier.wanted)) table.set(key, { item, wanted });
  else if (earlier.wanted === wanted) earlier.rival = item;
}

function only<T extends Place>(name: string, declaration: Declaration<T> | undefined): T | undefined {
  if (!declaration?.rival) return declaration?.item;
  const { file, line } = declaration.item;
  throw new HardFault(`${name} is also declared at ${file}:${line}. Keep one.`, declaration.rival);
}

/** The declarations of one directory of Terraform files. */
export class Module {
  readonly directory: string;
  readonly absoluteDirectory: string;
  /** From the `.tfvars` files that Terraform reads unasked. */
  readonly values: Map<string, FileValue>;
  readonly budget = new Budget();
  private readonly blocks = new Map<string, Declaration<Block>>();
  private readonly locals = new Map<string, Declaration<Attribute>>();

  constructor(directory: string, files: ModuleFile[], values: Map<string, FileValue>) {
    this.directory = directory;
    this.absoluteDirectory = resolve(directory);
    this.values = values;
    const isOverride = ({ file }: ModuleFile): boolean => /(^|_)override\.tf(\.json)?$/.test(basename(file));
    for (const file of files.filter((file) => !isOverride(file))) this.add(file, false);
    for (const file of files.filter(isOverride)) this.add(file, true);
  }

  private add({ body, wanted }: ModuleFile, override: boolean): void {
    for (const block of [...blocksOf(body, "locals"), ...body.blocks.filter(({ type }) => type !== "locals")]) {
      const base = override ? this.blocks.get(addressOf(block)) : undefined;
      if (block.type === "locals") {
        const maps = block.blocks.map((map): [string, Attribute] => [map.type, { ...map, value: blockAsObject(map) }]);
        for (const [name, attribute] of [...block.attributes, ...maps]) {
          if (override) this.locals.delete(name);
          declare(this.locals, name, attribute, wanted);
        }
      } else if (base) {
        this.budget.spend(base.item.attributes.size + base.item.blocks.length);
        base.item = overridden(base.item, block);
      } else declare(this.blocks, addressOf(block), block, wanted);
    }
  }

  /** By address: `var.size`, `data.aws_ami.base`, `aws_iam_role.fleet`, `provider.aws.west`. */
  find(address: string): Block | undefined {
    return only(address, this.blocks.get(address));
  }

  findLocal(name: string): Attribute | undefined {
    return only(`local.${name}`, this.locals.get(name));
  }

  /** Takes the first of two declarations, for a look that must not fail. */
  peekLocal(name: string): Attribute | undefined {
    return this.locals.get(name)?.item;
  }

  all(): [string, Block][] {
    return [...this.blocks].map(([address, { item }]) => [address, item]);
  }

  wanted(): [string, Block][] {
    return [...this.blocks].filter(([, { wanted }]) => wanted).map(([address, { item }]) => [address, item]);
  }
}

/** Exact bytes, as Terraform reads them: a script's line endings are part of the running fleet's user data. */
export function readModuleFile(module: Module, path: string): { file: string; bytes: Buffer } | undefined {
  const file = isAbsolute(path) ? path : join(module.directory, path);
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats) return undefined;
    if (!stats.isFile() || stats.size > MAX_FILE_BYTES)
      throw new Fault("The path must be a regular file of at most 4 MiB.");
    // Files that claim to be empty may be a kernel's endless streams.
    return { file, bytes: stats.size === 0 ? Buffer.alloc(0) : readFileSync(file) };
  } catch (error) {
    if (error instanceof Fault) throw error;
    throw new Fault(`The file cannot be used: ${asFileError(file, error).reason}.`);
  }
}
