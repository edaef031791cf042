import { Fault } from "./fault.ts";
import type { Value } from "./hcl/value.ts";
import type { Place } from "./types.ts";

export type Scalar = null | boolean | number | string;
export type Path = readonly (string | number)[];

/** A JSON value that knows where each part was written. Maps keep any key away from a prototype. */
export interface Tree extends Place {
  value: Scalar | Tree[] | Map<string, Tree>;
}

export function treeAt({ file, line }: Place, value: Tree["value"]): Tree {
  return { file, line, value };
}

export function get(tree: Tree | undefined, ...path: Path): Tree | undefined {
  let found = tree;
  for (const key of path) {
    const value = found?.value;
    if (value instanceof Map) found = value.get(String(key));
    else found = Array.isArray(value) && typeof key === "number" ? value[key] : undefined;
  }
  return found;
}

export function itemsOf(tree: Tree | undefined): Tree[] {
  return Array.isArray(tree?.value) ? tree.value : [];
}

export function membersOf(tree: Tree | undefined): Map<string, Tree> {
  return tree?.value instanceof Map ? tree.value : new Map();
}

export function textOf(tree: Tree | undefined): string | undefined {
  return tree === undefined || typeof tree.value === "object" ? undefined : String(tree.value);
}

export function isEmpty(tree: Tree | undefined): boolean {
  const value = tree?.value ?? "";
  return value === "" || (Array.isArray(value) && value.length === 0) || (value instanceof Map && value.size === 0);
}

/** Every node, parents first. */
export function* nodesOf(tree: Tree): Generator<Tree> {
  const pending = [tree];
  for (const node of pending) {
    yield node;
    if (node.value !== null && typeof node.value === "object")
      for (const child of node.value.values()) pending.push(child);
  }
}

export function plainOf(tree: Tree): unknown {
  const { value } = tree;
  if (Array.isArray(value)) return value.map(plainOf);
  if (!(value instanceof Map)) return value;
  const hostile = value.get("__proto__");
  if (hostile) throw new Fault("__proto__ cannot be a field or a key. Rename or remove it.", hostile);
  return Object.fromEntries([...value].map(([key, member]) => [key, plainOf(member)]));
}

export function valueOfTree({ value }: Tree): Value {
  if (Array.isArray(value)) return value.map(valueOfTree);
  return value instanceof Map ? new Map([...value].map(([key, member]) => [key, valueOfTree(member)])) : value;
}

/** The value must hold nothing unknown. */
export function treeOfValue(value: Value, place: Place): Tree {
  if (Array.isArray(value))
    return treeAt(
      place,
      value.map((item) => treeOfValue(item, place)),
    );
  if (value instanceof Map)
    return treeAt(place, new Map([...value].map(([key, item]) => [key, treeOfValue(item, place)])));
  if (value !== null && typeof value === "object") throw new Fault("This value is not known.", place);
  return treeAt(place, value);
}

export function formatPath(path: Path): string {
  return path.map((key, at) => (typeof key === "number" ? `[${key}]` : at === 0 ? key : `.${key}`)).join("");
}

export function parsePath(path: string): Path {
  return (path.match(/[^.[\]"]+/g) ?? []).map((key) => (/^\d+$/.test(key) ? Number(key) : key));
}

/** The deepest node on the way to `path`, for pointing at a field that may be missing. */
export function nearestTo(tree: Tree, path: Path): Tree {
  return path.reduce((found: Tree, _, at) => get(tree, ...path.slice(0, at + 1)) ?? found, tree);
}
