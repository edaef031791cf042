// What the page and its server agree on, beyond the HTTP API.
import type { Plan } from "../api/model.ts";
import type { Fault } from "../files/fault.ts";
import type { Kind } from "../spec/index.ts";

/** A page on another site cannot send a custom header without a preflight, and the server grants none. */
export const DASHBOARD_HEADER = "x-spotkeeper-dashboard";
export const API_PREFIX = "/api";
export const SOURCE_PATH = "/source";
export const REVIEW_PATH = "/review";
/** Stands in for user data, in every spec the page sees. */
export const USER_DATA_HASH = "user_data_sha256";

export interface Target {
  kind: Kind;
  name: string;
}

export interface Draft extends Target {
  spec: Record<string, unknown>;
}

export interface SpecText {
  text: string;
  /** The version of the resource that the text started from. */
  etag: string | null;
}

export interface Planned {
  draft: Draft;
  /** Its changes have the text's own indices. */
  plan: Plan;
  /** Present if the resource has moved on since the text was started, and to this very spec. */
  isStored?: true;
}

/** What the editor's text would do, or everything that is wrong with it. */
export type Review = Planned | { faults: Fault[] };
