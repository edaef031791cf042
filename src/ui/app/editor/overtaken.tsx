import type { VNode } from "preact";
import type { Planned, SpecText } from "../../protocol.ts";
import { Folded } from "../shared/parts.tsx";
import { Notice } from "../shared/states.tsx";
import type { Edit } from "./edits.ts";

interface Props {
  edit: Edit;
  /** Null if the resource is gone, and undefined if that is not known. */
  current: SpecText | null | undefined;
  planned: Planned | undefined;
  onLoad(): void;
}

/** What has happened to the resource since the text was started. A plan is what Apply acts on, so it has the last word. */
export function Overtaken({ edit: { target, base, hasDoubt }, current, planned, onLoad }: Props): VNode | null {
  const name = planned?.draft.name ?? target?.name;
  const [ofPlan, ofRead] = [planned?.plan.etag, current?.etag];
  if (target && (ofPlan === null || current === null)) {
    return (
      <Notice tone="warn" title={`${name} was deleted while you edited.`}>
        Applying this text creates it again, with new instances.
      </Notice>
    );
  }
  if (planned?.isStored) return <Notice tone="good" title={`${name} already has exactly this spec.`} />;
  if (!target) {
    if (!ofPlan || ofPlan === base.etag) return null;
    return (
      <Notice tone="warn" title={`${name} already exists.`}>
        Applying this text overwrites its current spec.
      </Notice>
    );
  }
  if ([ofPlan, ofRead].every((etag) => !etag || etag === base.etag)) return null;
  return (
    <Notice tone="warn" title={`${name} changed while you edited${hasDoubt ? ", perhaps by your own Apply" : ""}.`}>
      Applying this text overwrites its current spec.{" "}
      {current && current.etag !== base.etag && (
        <>
          <button type="button" class="link" onClick={onLoad}>
            Load the current spec
          </button>
          <Folded summary="The current spec" text={current.text} />
        </>
      )}
    </Notice>
  );
}
