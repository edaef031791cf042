// Edits outlast the editor's page, and so does an Apply: its reply may come when the user is elsewhere, or has typed on.
import { useLayoutEffect, useState } from "preact/hooks";
import { hasStatus } from "../../../client/errors.ts";
import type { Planned, SpecText, Target } from "../../protocol.ts";
import { apply, isInDoubt, review } from "../api.ts";
import { linkTo } from "../route.ts";

export interface Edit {
  /** Null for a new name. */
  target: Target | null;
  /** What the text started from. */
  base: SpecText;
  text: string;
  attempt?: { is: "sending" } | { is: "applied"; to: Target; at: number } | { is: "failed"; error: unknown };
  /** An Apply has had no answer, so a later conflict may be with that one. */
  hasDoubt?: boolean;
}

/** In memory alone, since the text may hold user data. By the editor's address. */
const edits = new Map<string, Edit>();
const watchers = new Set<() => void>();

addEventListener("beforeunload", (event) => {
  if ([...edits.values()].some(isUnapplied)) event.preventDefault();
});

export function editorLink(target: Target | null): string {
  return target ? linkTo(target, "edit") : "#/new";
}

export function isUnapplied({ text, base }: Edit): boolean {
  return text !== base.text;
}

export function useEdits(): ReadonlyMap<string, Edit> {
  const [, setVersion] = useState(0);
  useLayoutEffect(() => {
    const redraw = (): void => setVersion((version) => version + 1);
    watchers.add(redraw);
    return () => void watchers.delete(redraw);
  }, []);
  return edits;
}

/** Null forgets it. */
export function setEdit(target: Target | null, edit: Edit | null): void {
  if (edit && (isUnapplied(edit) || edit.attempt)) edits.set(editorLink(target), edit);
  else edits.delete(editorLink(target));
  for (const watcher of watchers) watcher();
}

/** True if it was applied, and nothing has been typed since. */
export async function applyEdit(sent: Edit, planned: Planned): Promise<boolean> {
  const { target, text } = sent;
  const latest = (): Edit => edits.get(editorLink(target)) ?? sent;
  setEdit(target, { ...sent, attempt: { is: "sending" } });
  try {
    const base = { text, etag: await submit(sent, planned) };
    setEdit(target, {
      target,
      base,
      text: latest().text,
      attempt: { is: "applied", to: planned.draft, at: Date.now() },
    });
    return !isUnapplied(latest());
  } catch (error) {
    setEdit(target, { ...latest(), attempt: { is: "failed", error }, hasDoubt: sent.hasDoubt || isInDoubt(error) });
    return false;
  }
}

/** Gives the new ETag. What came first may be this very spec, from a try whose reply was lost. */
async function submit({ target, text, hasDoubt }: Edit, { draft, plan }: Planned): Promise<string | null> {
  try {
    return await apply(draft, plan);
  } catch (error) {
    if (!hasDoubt || !hasStatus(error, 412)) throw error;
    const now = await review({ text, etag: plan.etag }, target);
    if ("plan" in now && now.isStored) return now.plan.etag;
    throw error;
  }
}
