import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Omitted } from "../../../api/model.ts";
import { ApiError, hasStatus, messageOf } from "../../../client/errors.ts";
import { isInDoubt } from "../api.ts";
import { clock, moment, number } from "../format.ts";
import type { Poll } from "../hooks/use-poll.ts";
import type { Tone } from "../status.ts";
import { Prose } from "./prose.tsx";

export function Notice({ tone, title, children }: { tone: Tone; title: string; children?: ComponentChildren }): VNode {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <strong>
        <Prose text={title} />
      </strong>{" "}
      {typeof children === "string" ? <Prose text={children} /> : children}
    </div>
  );
}

export function Omissions({ omitted = [] }: { omitted: Omitted | undefined }): VNode {
  return (
    <>
      {omitted.map(({ path, count }) => (
        <Notice key={path} tone="idle" title="Too large to show whole.">
          {number(count)} left out of <code>{path}</code>.
        </Notice>
      ))}
    </>
  );
}

export function Placeholder({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="placeholder">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Loading({ what }: { what: string }): VNode {
  return (
    <div class="placeholder loading" role="status">
      Loading {what}…
    </div>
  );
}

export function Failure({ title, error, onRetry }: { title: string; error: string; onRetry(): void }): VNode {
  return (
    <div class="placeholder bad" role="alert">
      <h2>{title}</h2>
      <p>
        <Prose text={error} />
      </p>
      <button type="button" onClick={onRetry}>
        Try again
      </button>
    </div>
  );
}

/** What to show until a poll's first answer. */
export function Pending({ poll, what }: { poll: Poll<unknown>; what: string }): VNode {
  if (!poll.error) return <Loading what={what} />;
  return <Failure title={`Could not load ${what}`} error={poll.error} onRetry={poll.refresh} />;
}

/** Old figures must never pass for live ones. */
export function Staleness({ poll }: { poll: Poll<unknown> }): VNode | null {
  if (!poll.error || poll.loadedAt === undefined) return null;
  return (
    <Notice tone="bad" title={`Not live: this is how things stood at ${clock(poll.loadedAt)}.`}>
      <Prose text={poll.error} />{" "}
      <button type="button" class="link" onClick={poll.refresh}>
        Try again
      </button>
    </Notice>
  );
}

interface LivenessProps {
  poll: Poll<unknown>;
  /** The stack answers, but says that its own read of EC2 is too old. */
  stale?: string | undefined;
  observedAt?: string | null | undefined;
}

export function Liveness({ poll, stale, observedAt }: LivenessProps): VNode | null {
  if (poll.loadedAt === undefined) return null;
  if (poll.error) return <span class="liveness bad">Offline</span>;
  if (!poll.isLive) return <span class="liveness idle">As of {clock(poll.loadedAt)}</span>;
  if (stale) return <span class="liveness warn">{stale}</span>;
  return (
    <span class="liveness good">Live, {observedAt ? `EC2 read at ${moment(observedAt)}` : clock(poll.loadedAt)}</span>
  );
}

/** Scrolls to its content as that appears, so that an answer is never out of sight of whoever asked. */
function InView({ children }: { children: ComponentChildren }): VNode {
  const frame = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => frame.current?.scrollIntoView({ block: "nearest" }), []);
  return (
    <div ref={frame} class="answer">
      {children}
    </div>
  );
}

/** Why something that the user asked for was not done. */
export function Refused({ error }: { error: unknown }): VNode {
  const message = messageOf(error);
  const faults = error instanceof ApiError ? error.problem.errors.filter((one) => !message.includes(one.message)) : [];
  return (
    <InView>
      <Notice tone="bad" title={message}>
        {faults.length > 0 && (
          <ul>
            {faults.map(({ path, message }) => (
              <li key={path + message}>
                {path && <code>{path}</code>} <Prose text={message} />
              </li>
            ))}
          </ul>
        )}
      </Notice>
    </InView>
  );
}

/** As `Refused`, for a change. After a try whose reply was lost, a conflict may be with that very try. */
export function NotDone({ error, afterDoubt = false }: { error: unknown; afterDoubt?: boolean }): VNode {
  if (isInDoubt(error)) {
    return (
      <InView>
        <Notice tone="bad" title="It is not known whether this went through.">
          {messageOf(error)}
        </Notice>
      </InView>
    );
  }
  if (!hasStatus(error, 412)) return <Refused error={error} />;
  return (
    <InView>
      {afterDoubt ? (
        <Notice tone="bad" title="It has changed, perhaps by your earlier try.">
          This one did nothing. Review it again.
        </Notice>
      ) : (
        <Notice tone="bad" title="Someone else changed this resource first.">
          Nothing was done. Review it again.
        </Notice>
      )}
    </InView>
  );
}
