// What the page and its server agree on, beyond the HTTP API.
import type { Kind } from "../spec/index.ts";

/** A page on another site cannot send a custom header without a preflight, and the server grants none. */
export const DASHBOARD_HEADER = "x-spotkeeper-dashboard";
export const API_PREFIX = "/api";
export const READ_SPEC_PATH = "/editor/read";
/** Stands in for user data, in every spec the page sees. */
export const USER_DATA_HASH = "user_data_sha256";

export interface Fault {
  path: string;
  message: string;
  line?: number;
}

export interface Draft {
  kind: Kind;
  name: string;
  spec: Record<string, unknown>;
}
