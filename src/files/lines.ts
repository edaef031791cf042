import { isFields } from "../spec/values.ts";

interface Step {
  key: string | number;
  rest: string;
}

/** The next step of a path. Keys are matched against the real ones, since a tag's key may hold dots and brackets. */
function nextStep(container: object, path: string): Step | undefined {
  const index = /^\[(\d+)\]/.exec(path);
  if (Array.isArray(container)) {
    return index ? { key: Number(index[1]), rest: path.slice(index[0].length) } : { key: 0, rest: path };
  }
  // One block may be written without its list.
  const rest = path.slice(index?.[0].length).replace(/^\./, "");
  const keys = [...rest.matchAll(/[.[]|$/g)].map((boundary) => rest.slice(0, boundary.index));
  const key = keys.findLast((each) => Object.hasOwn(container, each));
  return key === undefined ? undefined : { key, rest: rest.slice(key.length) };
}

/** Remembers the line of each key and list item, so that a fault found in plain data can point into the file. */
export class Lines {
  #lines = new WeakMap<object, Map<string | number, number>>();

  set(container: object, key: string | number, line: number): void {
    const lines = this.#lines.get(container) ?? new Map();
    this.#lines.set(container, lines.set(key, line));
  }

  get(container: object, key: string | number): number | undefined {
    return this.#lines.get(container)?.get(key);
  }

  forget(): void {
    this.#lines = new WeakMap();
  }

  /** The line of the deepest part of `path` that the file has: for a missing field, that of its block. */
  find(value: unknown, path: string, line: number): number {
    if (path === "" || !(isFields(value) || Array.isArray(value))) return line;
    const step = nextStep(value, path);
    if (!step) return line;
    return this.find(Reflect.get(value, step.key), step.rest, this.get(value, step.key) ?? line);
  }
}
