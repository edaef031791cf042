import { COLLECTIONS } from "../../api/routes.ts";
import type { Kind } from "../../spec/index.ts";
import type { Target } from "../protocol.ts";

export const TABS = {
  overview: "Overview",
  instances: "Instances",
  spec: "Desired and observed",
  events: "Events",
  revisions: "Revisions",
} as const;
export type Tab = keyof typeof TABS;

export type Route =
  | { page: "list"; query: URLSearchParams }
  | { page: "report"; query: URLSearchParams }
  | { page: "detail"; target: Target; tab: Tab }
  | { page: "editor"; target: Target | null }
  | { page: "unknown" };

export const KINDS: readonly Kind[] = ["fleet", "instance"];

export function parseRoute(hash: string): Route {
  const [path = "", search] = hash.replace(/^#?\/?/, "").split("?");
  if (path === "") return { page: "list", query: new URLSearchParams(search) };
  if (path === "report") return { page: "report", query: new URLSearchParams(search) };
  if (path === "new") return { page: "editor", target: null };

  const [collection, name = "", view = "overview"] = path.split("/");
  const kind = KINDS.find((each) => COLLECTIONS[each] === collection);
  if (!kind || !/^[\w-]+$/.test(name)) return { page: "unknown" };
  if (view === "edit") return { page: "editor", target: { kind, name } };
  return isTab(view) ? { page: "detail", target: { kind, name }, tab: view } : { page: "unknown" };
}

function isTab(view: string): view is Tab {
  return Object.hasOwn(TABS, view);
}

/** The same in the API and after the page's `#`. */
export function resourcePath({ kind, name }: Target): string {
  return `/${COLLECTIONS[kind]}/${encodeURIComponent(name)}`;
}

export function linkTo(target: Target, view: Tab | "edit" = "overview"): string {
  return `#${resourcePath(target)}${view === "overview" ? "" : `/${view}`}`;
}
