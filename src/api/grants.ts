// IAM sees a request as STAGE/METHOD/PATH, and its `*` also matches a slash. So a reader's grant with `*` for the
// stage, `*/GET/*`, covers `POST /fleets/GET/taint` too. The API cannot see the grant, so it refuses such paths.
import type { Route } from "./routes.ts";

const LIKE_A_METHOD = "GET";
/** No name starts with an underscore, so this spelling is nobody else's. */
const ESCAPED_NAME = `_${LIKE_A_METHOD}`;

/** Whether a reader's grant must not cover it. That includes reading scripts, which changes nothing. */
export function isWrite({ method, operation }: Pick<Route, "method" | "operation">): boolean {
  return method !== "GET" && operation !== "plan" && operation !== "planMany";
}

/** Whether a grant of reads and plans on every stage covers this request. */
export function passesForRead(method: string, path: string): boolean {
  return /\/GET\/|\/POST\/.*\/plan$/s.test(`/${method}${path}`);
}

/** A path of a write, spelt so that no reader's grant covers it. */
export function escapePath(path: string): string {
  return path.replace(`/${LIKE_A_METHOD}/`, `/${ESCAPED_NAME}/`);
}

export function unescapeName(segment: string): string {
  return segment === ESCAPED_NAME ? LIKE_A_METHOD : segment;
}
