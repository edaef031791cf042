import { parseBlock } from "./codecs/blocks.ts";
import { Reading } from "./reading.ts";
import { Checker } from "./rules/checker.ts";
import { checkRules } from "./rules/index.ts";
import { type SpecOf, TABLES } from "./spec.ts";
import type { Fault, Images, Kind, ParameterUses, UserData } from "./table.ts";

export type Parsed<K extends Kind> =
  { ok: true; spec: SpecOf<K>; userData: UserData; parameters: ParameterUses } | { ok: false; faults: Fault[] };

/** The canonical form of what a user wrote, or every fault in it. Store it only if `images` has all its `parameters`. */
export function parseSpec<K extends Kind>(kind: K, input: unknown, images?: Images): Parsed<K> {
  const reading = new Reading("input", {}, images);
  const spec = parseBlock(TABLES[kind], input, "", reading) as SpecOf<K> | undefined;
  if (spec) checkRules(spec, new Checker(reading));
  const { userData, parameters } = reading;
  if (spec && reading.faultCount === 0) return { ok: true, spec, userData, parameters };
  // Entries expanded from one comma list break the same rules at the same path.
  const distinct = new Map(reading.faults.map((fault) => [`${fault.path}\n${fault.message}`, fault]));
  return { ok: false, faults: [...distinct.values()] };
}

/**
 * Today's canonical form of a stored spec. Rules and limits do not apply, so tightening one strands no fleet.
 * Throws rather than drop what it cannot read, since the loss would look like an edit.
 */
export function upgradeSpec<K extends Kind>(kind: K, stored: unknown): SpecOf<K> {
  const reading = new Reading("stored");
  const spec = parseBlock(TABLES[kind], stored, "", reading);
  if (reading.faultCount === 0) return spec as SpecOf<K>;
  const faults = reading.faults.slice(0, 5).map(({ path, message }) => `${path || "the spec"}: ${message}`);
  throw new Error(`A stored ${kind} spec cannot be read by this version of spotkeeper. ${faults.join(". ")}`);
}
