// `/control/NAME`: the dials and the views, for a caller in another process.
import type { z } from "zod";
import { DialError } from "../errors.ts";
import type { Simulator } from "../types.ts";
import { DIAL_ARGUMENTS, type DialName } from "./dial-arguments.ts";

const VIEWS = ["instances", "fleets", "spotRequests", "templates", "scaling"] as const;

/** `undefined` for a URL that is not the route's. */
export function controlNameIn(url = ""): string | undefined {
  const match = /^\/control(?:\/([^?]*))?(?:\?|$)/.exec(url);
  return match ? (match[1] ?? "") : undefined;
}

export function isView(name: string): name is (typeof VIEWS)[number] {
  return VIEWS.some((view) => view === name);
}

function isDial(name: string): name is DialName {
  return Object.hasOwn(DIAL_ARGUMENTS, name);
}

export function answerControl(simulator: Simulator, name: string, body: string): unknown {
  if (isView(name)) {
    if (readList(body).length > 0) throw new DialError(`${name} takes no arguments.`);
    return name === "scaling" ? simulator.control.scaling() : simulator[name]();
  }
  if (!isDial(name)) {
    const known = [...Object.keys(DIAL_ARGUMENTS), ...VIEWS].join(", ");
    throw new DialError(`There is no dial "${name.slice(0, 100)}". These exist: ${known}.`);
  }
  const parsed = DIAL_ARGUMENTS[name].safeParse(readList(body));
  if (!parsed.success) throw new DialError(`${name}: ${parsed.error.issues.slice(0, 5).map(describeIssue).join("; ")}`);
  Reflect.apply(simulator.control[name], simulator.control, parsed.data);
  return { ok: true };
}

function readList(body: string): unknown[] {
  const advice = 'The body must be a JSON list of arguments, such as [{"bootMs": 5000}].';
  try {
    const list: unknown = JSON.parse(body.trim() || "[]");
    if (!Array.isArray(list)) throw new DialError(advice);
    return list;
  } catch (error) {
    throw error instanceof SyntaxError ? new DialError(advice) : error;
  }
}

function describeIssue({ path: [index, ...fields], message }: z.core.$ZodIssue): string {
  const argument = index === undefined ? "the list of arguments" : `argument ${Number(index) + 1}`;
  return `${[argument, ...fields.map(String)].join(", ")}: ${message.slice(0, 300)}`;
}
