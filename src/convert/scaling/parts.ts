// What every format says about a fleet's scaling, in one vocabulary.
import type { Draft } from "../draft.ts";
import type { Place } from "../types.ts";

export type Properties = Record<string, unknown>;

/** A resource, or an output, that stands beside the fleets. */
export interface Part {
  kind: "target" | "policy" | "action" | "alarm" | "other";
  address: string;
  place: Place;
  /** By CloudFormation's names, which are the API's. One that could not be read is absent. */
  properties: Properties;
  /** Why some could not be read. */
  unread: string[];
  /** The ids of the requests that it refers to, directly or not. */
  mentions: string[];
  /** A policy's ARN, by which alarms name it. */
  arn?: string;
  /** Sentences that are worth a note if it is converted. */
  remarks?: string[];
  /** The settings, as written, that a spec has no place for. None changes how the fleet scales. */
  omitted?: string[];
  /** Why a deployment would not have it, to end a sentence with. */
  skipped?: string;
}

/** A converted fleet or single instance. */
export interface SpotRequest {
  id: string;
  address: string;
  draft: Draft;
}

export const RESOURCE_PREFIX = "spot-fleet-request/";

/** In a list of actions, one whose ARN the files do not give. */
export const UNKNOWN_ACTION = "unknown";

const PRIVATE_USE = 0xe000;

/**
 * Placeholders for the ids and ARNs that exist only once something is deployed. They are made of private-use characters,
 * so that even a piece of one is noticed before it reaches a spec.
 */
export class Placeholders {
  readonly #made = new Map<string, string>();

  for(address: string): string {
    const digits = [...String(this.#made.size).padStart(36, "0")];
    const made =
      this.#made.get(address) ?? `sfr-${String.fromCharCode(...digits.map((digit) => PRIVATE_USE + Number(digit)))}`;
    this.#made.set(address, made);
    return made;
  }
}

export function holdsPlaceholder(text: string): boolean {
  return /[\ue000-\ue009]/.test(text);
}

export function isProperties(value: unknown): value is Properties {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
