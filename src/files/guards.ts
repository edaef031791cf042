// A document's `account` and `region`: the only place where it may be planned or applied.
import type { Place } from "../api/model.ts";
import { ACCOUNT_FORMAT, REGION_FORMAT } from "../spec/envelope.ts";
import type { Fault } from "./fault.ts";

const ACCOUNT = new RegExp(`^${ACCOUNT_FORMAT}$`);
const REGION = new RegExp(`^${REGION_FORMAT}$`);

export interface Guard {
  key: "account" | "region";
  value: string;
  line: number;
}

/** What a guard says, or what is wrong with it. An empty one is wrong: an unset variable must not switch it off. */
export function readGuard(key: Guard["key"], written: unknown): { value: string } | { mistake: string } {
  const text = typeof written === "string" || typeof written === "number" ? `${written}`.trim() : "";
  if (key === "region") return REGION.test(text) ? { value: text } : { mistake: "must be a region, such as eu-west-1" };
  if (ACCOUNT.test(text)) return { value: text.replaceAll("-", "") };
  const hint = /^\d{9,11}$/.test(text)
    ? "; if it lost a leading 0 on its way here, put it in quotes at the source"
    : "";
  return { mistake: `must be an account id of 12 digits${hint}` };
}

/** Why these documents may not be used with a stack in this place. */
export function guardFaults(
  documents: readonly { file: string; guards: readonly Guard[] }[],
  place: Partial<Place> | undefined,
): Fault[] {
  return documents.flatMap(({ file, guards }) =>
    guards.flatMap(({ key, value, line }) => {
      const actual = place?.[key];
      if (actual === value) return [];
      const message = actual
        ? `is ${value}, but the stack is in ${actual}; choose another with ${key === "account" ? "--profile" : "--region"} or --endpoint`
        : `cannot be checked, since the stack does not say which ${key} it is in; deploy this release of it`;
      return [{ file, line, path: key, message }];
    }),
  );
}
