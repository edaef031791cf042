import type { VNode } from "preact";
import type { Cause, Resource } from "../../../api/model.ts";
import { clock } from "../format.ts";
import { Prose } from "../shared/prose.tsx";
import { Notice } from "../shared/states.tsx";
import { type Tone, toneOf } from "../status.ts";
import type { Explained } from "./use-explanation.ts";

/** Until `explain` has answered, the status's own cause stands in. */
export function Causes({ resource, explanation, at, error }: Explained & { resource: Resource }): VNode | null {
  const { verdict } = resource.status;
  const causes = explanation?.causes.length ? explanation.causes : verdict?.cause ? [verdict.cause] : [];
  // A cause during work that needs nobody is only what that work waits for.
  const [tone, others]: [Tone, Tone] = verdict?.level === "attention" ? [toneOf(resource), "warn"] : ["busy", "busy"];
  if (causes.length === 0) return null;
  return (
    <section class="stack" aria-label="Causes">
      {causes.map((cause, index) => (
        <CauseNotice
          key={cause.reason + cause.message}
          at={explanation?.causes.includes(cause) ? at : undefined}
          cause={cause}
          tone={index === 0 ? tone : others}
        />
      ))}
      {error && (
        <p class="muted">
          This is the last cause on record. EC2 could not be asked for more: <Prose text={error} />
        </p>
      )}
      {explanation && explanation.unchecked.length > 0 && (
        <p class="muted">
          Not checked: {explanation.unchecked.map(({ subject, reason }) => `${subject} (${reason})`).join(", ")}.
        </p>
      )}
    </section>
  );
}

function CauseNotice({
  cause: { reason, message, pools = [], ec2_says = [], fix },
  tone,
  at,
}: {
  at: number | undefined;
  cause: Cause;
  tone: Tone;
}): VNode {
  const places = pools.map((pool) =>
    [pool.instance_type, pool.availability_zone ?? pool.subnet_id].filter(Boolean).join(" in "),
  );
  return (
    <Notice tone={tone} title={`${reason}.`}>
      <Prose text={message} /> {at && <span class="muted">As of {clock(at)}.</span>}
      <dl class="facts">
        {places.length > 0 && (
          <div>
            <dt>Pools</dt>
            <dd>{places.join(", ")}</dd>
          </div>
        )}
        {ec2_says.map((words) => (
          <div key={words}>
            <dt>EC2 says</dt>
            <dd>
              <q>{words}</q>
            </dd>
          </div>
        ))}
        <div>
          <dt>To do</dt>
          <dd>
            <Prose text={fix} />
          </dd>
        </div>
      </dl>
    </Notice>
  );
}
