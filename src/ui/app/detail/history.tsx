import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ResourceEvent, Revision } from "../../../api/model.ts";
import { number } from "../format.ts";
import { Changes } from "../shared/changes.tsx";
import { Badge, Card, Folded, Table, Time, Toggle } from "../shared/parts.tsx";
import { Prose } from "../shared/prose.tsx";
import type { Tone } from "../status.ts";
import { MAX_EVENTS, MAX_REVISIONS } from "./snapshot.ts";

const CAUSES: Readonly<Record<Revision["cause"], string>> = {
  submit: "Submitted",
  rollback: "Rolled back",
  taint: "Tainted",
  import: "Imported",
};

const OUTCOME_TONES: Readonly<Record<NonNullable<Revision["outcome"]>, Tone>> = {
  pending: "busy",
  applied: "idle",
  failed: "bad",
  superseded: "idle",
};

export function EventTable({ events }: { events: readonly ResourceEvent[] }): VNode {
  if (events.length === 0) return <p class="empty">No events.</p>;
  return (
    <div class="events">
      <Table columns={["Time", "Gen", "Reason", "Message"]}>
        {events.map((event) => (
          <tr key={event.sequence}>
            <td class="muted">
              <Time at={event.at} />
            </td>
            <td class="muted">{event.generation}</td>
            <td class={event.level === "warning" ? "ink warn flagged" : undefined} title={event.step}>
              {event.reason}
            </td>
            <td class="prose">
              <Prose text={event.message} />
            </td>
          </tr>
        ))}
      </Table>
    </div>
  );
}

export function EventsCard({ events }: { events: readonly ResourceEvent[] }): VNode {
  const [warningsOnly, setWarningsOnly] = useState(false);
  const toggle = (
    <Toggle pressed={warningsOnly} onPress={() => setWarningsOnly(!warningsOnly)}>
      warnings only
    </Toggle>
  );
  return (
    <Card title="Events" aside={toggle}>
      <EventTable events={events.filter(({ level }) => !warningsOnly || level === "warning")} />
      {events.length >= MAX_EVENTS && <footer class="muted">Only the newest {number(MAX_EVENTS)} are shown.</footer>}
    </Card>
  );
}

export function Revisions({ revisions }: { revisions: readonly Revision[] }): VNode {
  return (
    <>
      {revisions.map(
        ({ generation, cause, message, submitted_by, submitted_at, changes, spec, outcome, failure, serving }) => (
          <Card
            key={generation}
            title={`Generation ${generation}`}
            aside={
              <span class="row">
                {serving && <Badge tone="good">serving</Badge>}
                {outcome && <Badge tone={OUTCOME_TONES[outcome]}>{outcome}</Badge>}
                <span class="muted">
                  {CAUSES[cause]} by <code>{submitted_by}</code> at <Time at={submitted_at} />
                </span>
              </span>
            }
          >
            <div class="stack padded">
              {message && <p class="revision-message">{message}</p>}
              {failure && (
                <p class="ink bad">
                  {failure.reason}: <Prose text={failure.message} />
                </p>
              )}
              {changes.length > 0 && generation > 1 ? (
                <Changes changes={changes} />
              ) : (
                <p class="muted">{generation === 1 ? "The first revision." : "The spec did not change."}</p>
              )}
              <Folded summary="The whole spec" text={JSON.stringify(spec, null, 2)} />
            </div>
          </Card>
        ),
      )}
      {revisions.length >= MAX_REVISIONS && <p class="muted">Only the newest {MAX_REVISIONS} are shown.</p>}
    </>
  );
}
