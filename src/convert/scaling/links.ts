// What a plan's copy of the configuration says that an unknown value comes from.
import type { Budget } from "../limits.ts";
import { get, itemsOf, nodesOf, type Tree, textOf } from "../tree.ts";

const KEY = /\[(?:"(?:[^"\\]|\\.)*"|\d+)\]$/;
const MAX_ADDRESS = 1000;

/** With its closing dot. Empty for the root module. */
export function moduleOf(address: string): string {
  return /^(?:module\.[\w-]+(?:\[(?:"(?:[^"\\]|\\.)*"|\d+)\])?\.)*/.exec(address.slice(0, MAX_ADDRESS))?.[0] ?? "";
}

function keyOf(address: string): string {
  return KEY.exec(address.slice(-MAX_ADDRESS))?.[0] ?? "";
}

/** A plan lists each reference together with its prefixes. */
export function referencesIn(expression: Tree | undefined): string[] {
  const written = expression ? [...nodesOf(expression)].flatMap((node) => itemsOf(get(node, "references"))) : [];
  return [...new Set(written.map((reference) => textOf(reference) ?? ""))];
}

export interface Referrer {
  address: string;
  /** The expression of its `for_each`. */
  forEach?: Tree;
}

/** Values, by the address of the resource that has them. */
export class Links {
  readonly #byResource = new Map<string, Map<string, string>>();
  readonly #budget: Budget;

  constructor(budget: Budget) {
    this.#budget = budget;
  }

  add(address: string, value: string): void {
    const resource = address.slice(0, address.length - keyOf(address).length);
    this.#byResource.set(resource, (this.#byResource.get(resource) ?? new Map()).set(address, value));
  }

  /** Those that an expression may mean. A plan does not show how a copy is chosen, so a key is taken to be shared. */
  from({ address, forEach }: Referrer, expression: Tree | undefined): string[] {
    const references = referencesIn(expression);
    const [module, key] = [moduleOf(address), keyOf(address)];
    const isKeyed = references.some((reference) => /^(count\.index|each\.key)$/.test(reference));
    const pick = (among: string[], keyed: boolean): string[] =>
      among.flatMap((reference) => {
        const copies = this.#byResource.get(module + reference);
        this.#budget.spend(1);
        if (!copies) return [];
        const named = among.flatMap((each) => copies.get(module + each) ?? []);
        const twin = keyed ? copies.get(module + reference + key) : undefined;
        const found = named.length > 0 ? named : twin ? [twin] : [...copies.values()];
        this.#budget.spend(among.length + found.length);
        return found;
      });
    const elements = references.includes("each.value") ? pick(referencesIn(forEach), true) : [];
    return [...new Set([...pick(references, isKeyed), ...elements])];
  }
}
