import type { ComponentChildren, VNode } from "preact";
import { ApiError, hasStatus, messageOf } from "../../../client/errors.ts";
import { clock } from "../format.ts";
import type { Poll } from "../hooks/use-poll.ts";
import type { Tone } from "../status.ts";

export function Notice({ tone, title, children }: { tone: Tone; title: string; children?: ComponentChildren }): VNode {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <strong>{title}</strong> {children}
    </div>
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
      <p>{error}</p>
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
      {poll.error}{" "}
      <button type="button" class="link" onClick={poll.refresh}>
        Try again
      </button>
    </Notice>
  );
}

export function Liveness({ poll }: { poll: Poll<unknown> }): VNode | null {
  if (poll.loadedAt === undefined) return null;
  return (
    <span class={`liveness ${poll.error ? "bad" : "good"}`}>
      {poll.error ? "Offline" : `Live, ${clock(poll.loadedAt)}`}
    </span>
  );
}

/** Why something that the user asked for was not done. */
export function Refused({ error }: { error: unknown }): VNode {
  if (hasStatus(error, 412)) {
    return (
      <Notice tone="bad" title="Someone else changed this resource first.">
        Nothing was done. Review it again.
      </Notice>
    );
  }
  const faults = error instanceof ApiError ? error.problem.errors : [];
  return (
    <Notice tone="bad" title={messageOf(error)}>
      {faults.length > 0 && (
        <ul>
          {faults.map(({ path, message }) => (
            <li key={path + message}>
              {path && <code>{path}</code>} {message}
            </li>
          ))}
        </ul>
      )}
    </Notice>
  );
}
