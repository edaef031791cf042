import { memoize } from "../lib/memoize.ts";
import type { Resource } from "../model/resource.ts";
import type { World } from "./world.ts";

/**
 * For a pure question about one part of a record, such as a fleet. Most stages of a pass ask the same ones, and few of them
 * change the record, so the answers stand until it changes.
 */
export function reused<Part, Answer, Told extends object = World>(
  ask: (resource: Resource, part: Part, world: Told) => Answer,
): (resource: Resource, part: Part, world: Told) => Answer {
  const memoryOf = memoize((_: Told): { resource?: Resource; answers: Map<Part, Answer> } => ({ answers: new Map() }));
  return (resource, part, world) => {
    const memory = memoryOf(world);
    if (memory.resource !== resource) Object.assign(memory, { resource, answers: new Map() });
    const { answers } = memory;
    const answer = answers.get(part) ?? ask(resource, part, world);
    answers.set(part, answer);
    return answer;
  };
}
