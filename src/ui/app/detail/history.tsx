import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ResourceEvent, Revision } from "../../../api/model.ts";
import { number } from "../format.ts";
import { Changes } from "../shared/changes.tsx";
import { Card, Table, Time, Toggle } from "../shared/parts.tsx";
import { MAX_EVENTS, MAX_REVISIONS } from "./snapshot.ts";

const CAUSES: Readonly<Record<Revision["cause"], string>> = {
  submit: "Submitted",
  rollback: "Rolled back",
  taint: "Tainted",
  import: "Imported",
};

export function EventTable({ events }: { events: readonly ResourceEvent[] }): VNode {
  if (events.length === 0) return <p class="empty">No events.</p>;
  return (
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
          <td class="prose">{event.message}</td>
        </tr>
      ))}
    </Table>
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
      {revisions.map(({ generation, cause, message, submitted_by, submitted_at, changes, spec }) => (
        <Card
          key={generation}
          title={`Generation ${generation}`}
          aside={
            <span class="muted">
              {CAUSES[cause]} by <code>{submitted_by}</code> at <Time at={submitted_at} />
            </span>
          }
        >
          <div class="stack padded">
            {message && <p class="revision-message">{message}</p>}
            {changes.length > 0 && generation > 1 ? (
              <Changes changes={changes} />
            ) : (
              <p class="muted">{generation === 1 ? "The first revision." : "The spec did not change."}</p>
            )}
            <details>
              <summary>The whole spec</summary>
              <pre>{JSON.stringify(spec, null, 2)}</pre>
            </details>
          </div>
        </Card>
      ))}
      {revisions.length >= MAX_REVISIONS && <p class="muted">Only the newest {MAX_REVISIONS} are shown.</p>}
    </>
  );
}
