// What is accepted must fit in the table, and be readable again.
import { gzipSync } from "node:zlib";
import { bytesInAnswer } from "../lib/answer-size.ts";
import type { Spec } from "./spec.ts";

// Half a table item: the read-back shares one with the list of instances.
const MAX_PACKED_BYTES = 200_000;
// Leaves room for the status in a Lambda's answer.
const MAX_BYTES = 4_800_000;

/** Ends the sentence "The spec ...". Undefined if it fits. */
export function whyTooLarge(spec: Spec): string | undefined {
  // Escaping and encoding make a character six bytes at most.
  const json = JSON.stringify(spec);
  if (json.length * 6 < MAX_PACKED_BYTES) return undefined;
  const passed = [
    { how: "when compressed", bytes: gzipSync(json).length, limit: MAX_PACKED_BYTES },
    { how: "with every pool written out", bytes: bytesInAnswer(spec), limit: MAX_BYTES },
  ].find(({ bytes, limit }) => bytes > limit);
  if (!passed) return undefined;
  const { how, bytes, limit } = passed;
  return `is ${bytes} bytes ${how}, without its user data, and the limit is ${limit}. Split it into two fleets`;
}
