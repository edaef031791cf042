import type { VNode } from "preact";
import type { Resource } from "../../../api/model.ts";
import { labelOf, toneOf } from "../status.ts";
import { Badge } from "./parts.tsx";

/** The server's verdict, and beside it what its one word may leave out. */
export function Badges({ resource }: { resource: Resource }): VNode {
  const { rollout, paused, stale } = resource.status;
  const label = labelOf(resource);
  const others = Object.entries({ "going back": rollout?.going_back, paused, stale });
  return (
    <>
      <Badge tone={toneOf(resource)}>{label}</Badge>
      {others.map(
        ([word, holds]) =>
          holds &&
          word !== label && (
            <Badge key={word} tone="warn">
              {word}
            </Badge>
          ),
      )}
    </>
  );
}
