import type { Kind } from "../spec/kind.ts";

export const MAX_BODY_BYTES: number = 4 * 1024 * 1024;
export const MAX_BODY_DEPTH: number = 16;
/** In one request. */
export const MAX_PLANS: number = 100;
/** Percent-encoded, it has to fit in API Gateway's 10 kB for the request line and the headers. */
export const MAX_MESSAGE_LENGTH: number = 500;
/** So many of the largest fit in one answer. */
export const MAX_SCRIPTS_ASKED: number = 200;

/** On every answer while the whole stack is paused: its `paused`, as percent-encoded JSON. */
export const PAUSE_HEADER = "spotkeeper-paused";

export const COLLECTIONS: Readonly<Record<Kind, string>> = { fleet: "fleets", instance: "instances" };

export interface RouteDefinition {
  method: "GET" | "PUT" | "POST" | "DELETE";
  /** Below the collection, or from the root when `global`. */
  path: string;
  global?: true;
  /** The Lambda that serves it: each has the permissions of its own routes alone. */
  served_by: "api-read" | "api-plan" | "api-write" | "api-import" | "api-health" | "api-report";
  summary: string;
  body?: "spec" | "specs" | "import" | "rollback" | "pause" | "scale" | "userData";
  query?: Readonly<Record<string, string>>;
  headers?: Readonly<Record<string, string>>;
  success: readonly number[];
  answer:
    | "Resource"
    | "Resource[]"
    | "Plan"
    | "Plans"
    | "Health"
    | "Explanation"
    | "DeletePlan"
    | "ResourceEvent[]"
    | "StackEvent[]"
    | "Revision[]"
    | "Script[]"
    | "Release"
    | "Export"
    | "Report"
    | "Unmanaged[]"
    | "StackStatus"
    | "PendingWork[]";
}

const paging = { next: "The `next` of the page before.", limit: "At most this many items, 1 to 1000 (default 100)." };
const ifMatch = { "If-Match": "The resource's ETag. Answers 412 if a newer submission came first." };
const sets = {
  set: "The set that it is to belong to. Answers 409 if it belongs to another.",
  from_set: "A set that it may be taken out of. Without `set`, it then belongs to none.",
};
const images = { images: "`PARAMETER=AMI`, with commas between. These SSM parameters are not looked up." };
const command = { method: "POST", served_by: "api-write", success: [202], answer: "Resource" } as const;
const read = { method: "GET", served_by: "api-read", success: [200] } as const;

export const ROUTES = {
  list: {
    ...read,
    path: "",
    summary: "List resources by name",
    query: { ...paging, instance: "Only the one that launched this instance, if EC2 still shows it." },
    answer: "Resource[]",
  },
  get: { ...read, path: "/{name}", summary: "Read a resource", answer: "Resource" },
  events: {
    ...read,
    path: "/{name}/events",
    summary: "List events, oldest first",
    query: { ...paging, after: "Only events after this sequence number.", order: "`desc` for newest first." },
    answer: "ResourceEvent[]",
  },
  allEvents: {
    ...read,
    global: true,
    path: "/events",
    summary: "List the events of all resources, deleted ones included, newest first",
    query: paging,
    answer: "StackEvent[]",
  },
  revisions: {
    ...read,
    path: "/{name}/revisions",
    summary: "List revisions, oldest first",
    query: { ...paging, order: "`desc` for newest first." },
    answer: "Revision[]",
  },
  health: {
    ...read,
    served_by: "api-health",
    path: "/{name}/health",
    summary: "Read the health of its instances now",
    answer: "Health",
  },
  explain: {
    ...read,
    served_by: "api-health",
    path: "/{name}/explain",
    summary: "Say why it is short or has failed, and what to do",
    answer: "Explanation",
  },
  planDelete: {
    ...read,
    served_by: "api-health",
    path: "/{name}/delete-plan",
    summary: "Say how many instances a delete would end, and how many would stay",
    answer: "DeletePlan",
  },
  export: {
    ...read,
    served_by: "api-plan",
    path: "/{name}/export",
    summary: "Read what runs, with its scaling, for another tool to take over",
    answer: "Export",
  },
  plan: {
    ...read,
    served_by: "api-plan",
    method: "POST",
    path: "/{name}/plan",
    summary: "Say what a spec would change",
    query: { taint: "`true` plans a replacement whatever the changes, as a taint makes.", ...sets, ...images },
    body: "spec",
    answer: "Plan",
  },
  // A POST, so that a grant of every GET does not cover it.
  userData: {
    ...read,
    method: "POST",
    path: "/{name}/user-data",
    summary: "Read its launch scripts: `{sha256}`, by default those of the newest spec",
    body: "userData",
    answer: "Script[]",
  },
  planMany: {
    ...read,
    served_by: "api-plan",
    method: "POST",
    global: true,
    // A reader's grant covers every POST that ends in `/plan`.
    path: "/specs/plan",
    summary: "Say what each of many specs would change: `{items: [{kind, name, spec}]}`",
    query: { taint: "`true` plans a replacement of each, whatever the changes.", ...sets },
    body: "specs",
    answer: "Plans",
  },
  status: {
    ...read,
    global: true,
    path: "/status",
    summary: "Read the stack's pause and the last scan's findings",
    answer: "StackStatus",
  },
  report: {
    ...read,
    served_by: "api-report",
    global: true,
    path: "/report",
    summary: "Estimate instance-hours, spend, savings and interruptions",
    query: {
      since: "A duration such as `36h` or `7d` (the default), or a date or time in ISO 8601. At most 90 days ago.",
      by: "`fleet` (the default), or `tag:KEY`.",
    },
    answer: "Report",
  },
  put: {
    ...command,
    method: "PUT",
    path: "/{name}",
    summary: "Submit a spec; 200 if nothing changed",
    query: { ...sets, ...images, message: `Kept on the revision; at most ${MAX_MESSAGE_LENGTH} characters.` },
    body: "spec",
    headers: { ...ifMatch, "If-None-Match": "`*` answers 412 if the name is in use." },
    success: [200, 202],
  },
  delete: {
    ...command,
    method: "DELETE",
    path: "/{name}",
    summary: "Cancel the fleet and forget it",
    query: { set: "Makes it a prune: answers 409 unless the resource is in this set, and not paused." },
    headers: ifMatch,
  },
  reconcile: { ...command, path: "/{name}/reconcile", summary: "Compare with EC2 now" },
  taint: { ...command, path: "/{name}/taint", summary: "Force a replacement" },
  pause: { ...command, path: "/{name}/pause", summary: "Stop all writes to EC2: `{reason}`", body: "pause" },
  resume: { ...command, path: "/{name}/resume", summary: "Allow writes to EC2 again" },
  scale: {
    ...command,
    path: "/{name}/scale",
    summary: "Override the capacity: `{target_capacity, duration}`, or `{clear: true}`",
    body: "scale",
  },
  pauseAll: {
    ...command,
    global: true,
    path: "/pause",
    summary: "Stop all writes to EC2, for the whole stack: `{reason}`",
    body: "pause",
    success: [200],
    answer: "StackStatus",
  },
  resumeAll: {
    ...command,
    global: true,
    path: "/resume",
    summary: "End the stack's pause",
    success: [200],
    answer: "StackStatus",
  },
  pendingWork: {
    ...read,
    served_by: "api-import",
    global: true,
    path: "/resume",
    summary: "Say what ending the stack's pause would do, from a fresh read of EC2",
    answer: "PendingWork[]",
  },
  rollback: {
    ...command,
    path: "/{name}/rollback",
    summary: "Resubmit an earlier revision: `{generation}`, by default the last other spec that did not fail",
    body: "rollback",
    headers: ifMatch,
  },
  import: {
    ...command,
    served_by: "api-import",
    path: "/{name}/import",
    summary: "Adopt a running fleet",
    body: "import",
  },
  release: {
    ...command,
    served_by: "api-import",
    path: "/{name}/release",
    summary: "Stop managing it, and leave it running",
    query: { dry_run: "`true` changes nothing, and answers as a release would." },
    headers: ifMatch,
    success: [200],
    answer: "Release",
  },
  unmanaged: {
    ...read,
    served_by: "api-import",
    global: true,
    path: "/unmanaged",
    summary: "List the running fleets that nothing manages",
    query: { next: paging.next },
    answer: "Unmanaged[]",
  },
} as const satisfies Record<string, RouteDefinition>;

export type Operation = keyof typeof ROUTES;

export interface Route extends RouteDefinition {
  operation: Operation;
  kind: Kind;
  /** As API Gateway spells it: `GET /fleets/{name}`. */
  routeKey: string;
}

export function allRoutes(): Route[] {
  return (Object.entries(ROUTES) as [Operation, RouteDefinition][]).flatMap(([operation, route]) =>
    (route.global ? (["fleet"] as const) : (["fleet", "instance"] as const)).map((kind) => {
      const path = route.global ? route.path : `/${COLLECTIONS[kind]}${route.path}`;
      return { ...route, operation, kind, path, routeKey: `${route.method} ${path}` };
    }),
  );
}
