import type { VNode } from "preact";
import { linkTo, type Route } from "../route.ts";
import { Notice } from "../shared/states.tsx";
import { type Edit, editorLink, isUnapplied, setEdit, useEdits } from "./edits.ts";

/** Work that was left in an editor, and what became of an Apply that the user did not wait for. */
export function EditNotices({ route }: { route: Route }): VNode {
  const open = route.page === "editor" ? editorLink(route.target) : undefined;
  return <>{[...useEdits()].map(([link, edit]) => link !== open && <EditNotice key={link} edit={edit} />)}</>;
}

function EditNotice({ edit }: { edit: Edit }): VNode {
  const { target, attempt } = edit;
  const what = target ? `edit of ${target.name}` : "new spec";
  const back = <a href={editorLink(target)}>Back to the editor</a>;
  if (attempt?.is === "sending") return <Notice tone="busy" title={`Your ${what} is being submitted.`} />;
  if (attempt?.is === "failed") {
    return (
      <Notice tone="bad" title={`Your ${what} ${edit.hasDoubt ? "may not have been" : "was not"} applied.`}>
        {back}
      </Notice>
    );
  }
  if (attempt && !isUnapplied(edit)) {
    return (
      <Notice tone="good" title={`Your ${what} was submitted.`}>
        <a href={linkTo(attempt.to)}>Show {attempt.to.name}</a>{" "}
        <button type="button" class="link" onClick={() => setEdit(target, null)}>
          Dismiss
        </button>
      </Notice>
    );
  }
  return (
    <Notice tone="idle" title={`Your ${what} is not applied yet.`}>
      {back}
    </Notice>
  );
}
