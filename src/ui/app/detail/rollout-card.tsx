import type { VNode } from "preact";
import type { Rollout } from "../../../api/model.ts";
import { number } from "../format.ts";
import { Badge, Card, Stat } from "../shared/parts.tsx";
import { Prose } from "../shared/prose.tsx";

const TITLES = { replace: "Rollout", "scale-in": "Scale-in", delete: "Draining" };

/** The server's `status.rollout`, as it is. */
export function RolloutCard({ rollout }: { rollout: Rollout }): VNode {
  const { going_back, old, ready, wanted, floor, draining, waiting_for } = rollout;
  const aside = (
    <span class="row">
      {going_back && <Badge tone="warn">going back</Badge>}
      <span class="muted">In units, as of the last health check.</span>
    </span>
  );
  return (
    <Card title={TITLES[rollout.purpose ?? "replace"]} aside={aside}>
      <dl class="stats rollout">
        <Stat label="Old" note={going_back ? "with the failed edit" : "still in service"}>
          {number(old)}
        </Stat>
        <Stat label="New" note={going_back ? "with the earlier settings" : "launched, ready or not"}>
          {number(rollout.new)}
        </Stat>
        <Stat label="Ready" note={`at least ${number(floor)} must stay ready`}>
          <span class={ready < floor ? "ink warn" : undefined}>
            {number(ready)} / {number(wanted)}
          </span>
        </Stat>
        <Stat label="Draining" note="out of service, not yet ended">
          {number(draining)}
        </Stat>
      </dl>
      {/* Always there, so that the page does not jump with each batch. */}
      <footer class="waiting" aria-live="polite">
        {waiting_for ? (
          <span>
            <strong>Waiting:</strong> <Prose text={waiting_for} />
          </span>
        ) : (
          <span class="muted">No new instance is waiting to become ready.</span>
        )}
      </footer>
    </Card>
  );
}
