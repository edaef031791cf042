import pMap from "p-map";
import { BoundedCache } from "../lib/bounded-cache.ts";
import { digest } from "../lib/digest.ts";
import type { ReadBack } from "../model/observation.ts";
import { type Identity, type Resource, specHashesOf } from "../model/resource.ts";
import type { Key, Table } from "../runtime/table.ts";
import { type Spec, type UserData, upgradeSpec } from "../spec/index.ts";
import { contentOf, packedItem } from "./format.ts";

export const DOCUMENT_TYPES = ["spec", "userdata", "request", "observed"] as const;
type DocumentType = (typeof DOCUMENT_TYPES)[number];

export type SpecLookup = (hash: string) => Spec;

const SPEC_CACHE_CHARACTERS = 16_000_000;

export class MissingDocument extends Error {
  override readonly name = "MissingDocument";
}

/** Everything that belongs to one life of a name, besides its record, shares this partition. */
export function partitionOf({ kind, name, uid }: Identity): string {
  return `${kind}#${name}#${uid}`;
}

function keyOf(owner: Identity, type: DocumentType, id: string): Key {
  return { pk: partitionOf(owner), sk: `${type}#${id}` };
}

/** Values too large for the record. None changes once written, so specs can be cached for a Lambda's whole life. */
export class Documents {
  private readonly table: Table;
  private readonly specs: BoundedCache<Spec>;
  private readonly showsScripts: boolean;

  constructor(table: Table, specs: BoundedCache<Spec> = new BoundedCache(SPEC_CACHE_CHARACTERS), showsScripts = true) {
    this.table = table;
    this.specs = specs;
    this.showsScripts = showsScripts;
  }

  /** The same documents, from which no script can be read. Scripts can still be stored, and known to exist. */
  withScriptsHidden(): Documents {
    return new Documents(this.table, this.specs, false);
  }

  /** The same documents, read through another way to the same table. */
  through(table: Table): Documents {
    return new Documents(table, this.specs, this.showsScripts);
  }

  /** The first value written under an id stays. */
  async put(
    owner: Identity,
    type: DocumentType,
    id: string,
    value: unknown,
    expiry?: { expires: number },
  ): Promise<void> {
    await this.table.put(packedItem(keyOf(owner, type, id), value, expiry), { is: "absent" });
  }

  async get<T>(owner: Identity, type: Exclude<DocumentType, "userdata">, id: string): Promise<T | undefined> {
    const item = await this.table.get(keyOf(owner, type, id));
    return item && contentOf<T>(item);
  }

  async remove(owner: Identity, type: DocumentType, id: string): Promise<void> {
    await this.table.delete(keyOf(owner, type, id));
  }

  /** Answers the spec's hash. Each script is stored once, however many specifications and revisions use it. */
  async putSpec(owner: Identity, spec: Spec, userData: UserData): Promise<string> {
    const hash = digest(spec);
    await this.put(owner, "spec", hash, spec);
    await pMap(Object.entries(userData), ([id, bytes]) => this.put(owner, "userdata", id, bytes), { concurrency: 8 });
    return hash;
  }

  /** The scripts that exist among `hashes`, or none if scripts are hidden. */
  async userData(owner: Identity, hashes: readonly string[]): Promise<UserData> {
    return this.showsScripts ? this.readScripts(owner, hashes) : {};
  }

  /** Those of `hashes` that no stored script has. */
  async missingUserData(owner: Identity, hashes: readonly string[]): Promise<string[]> {
    const stored = await this.readScripts(owner, hashes);
    return hashes.filter((hash) => !Object.hasOwn(stored, hash));
  }

  private async readScripts(owner: Identity, hashes: readonly string[]): Promise<UserData> {
    const items = await this.table.getMany(hashes.map((hash) => keyOf(owner, "userdata", hash)));
    return Object.fromEntries(items.map((item) => [item.sk.slice("userdata#".length), contentOf<string>(item)]));
  }

  /** Throws if one of them is missing. */
  async allUserData(owner: Identity, hashes: readonly string[]): Promise<UserData> {
    const userData = await this.userData(owner, hashes);
    const lost = hashes.find((hash) => !Object.hasOwn(userData, hash));
    if (lost) throw new MissingDocument(`The user data ${lost} is not in the table.`);
    return userData;
  }

  /** Loads in batches, and brings each spec to today's canonical form, so that an upgrade shows no difference. */
  async loadSpecs(wanted: readonly (readonly [Identity, string])[]): Promise<SpecLookup> {
    const found = new Map<string, Spec>();
    const missing = new Map<string, Identity>();
    for (const [owner, hash] of wanted) {
      const cached = this.specs.get(hash);
      if (cached) found.set(hash, cached);
      else missing.set(hash, owner);
    }
    const items = await this.table.getMany([...missing].map(([hash, owner]) => keyOf(owner, "spec", hash)));
    const unreadable = new Map<string, unknown>();
    for (const item of items) {
      const hash = item.sk.slice("spec#".length);
      try {
        const spec = upgradeSpec(missing.get(hash)?.kind ?? "fleet", contentOf(item));
        found.set(hash, spec);
        this.specs.set(hash, spec, JSON.stringify(spec).length);
      } catch (error) {
        // Raised when this spec is asked for, so that it does not take the rest of a batch with it.
        unreadable.set(hash, error);
      }
    }
    return (hash) => {
      const spec = found.get(hash);
      if (!spec) throw unreadable.get(hash) ?? new MissingDocument(`The stored spec ${hash} is not in the table.`);
      return spec;
    };
  }

  /** Undefined too when a newer read-back has taken its place since the record was read. */
  async readBackOf(resource: Resource): Promise<ReadBack | undefined> {
    return resource.readBack && this.get<ReadBack>(resource, "observed", resource.readBack.key);
  }

  specsOf(...records: readonly Resource[]): Promise<SpecLookup> {
    return this.loadSpecs(records.flatMap((record) => specHashesOf(record).map((hash) => [record, hash] as const)));
  }
}
