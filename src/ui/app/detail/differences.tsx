import type { VNode } from "preact";
import type { Difference, Resource } from "../../../api/model.ts";
import { valueText } from "../format.ts";
import { Badge, Card, Folded, Table } from "../shared/parts.tsx";
import { Prose } from "../shared/prose.tsx";
import type { Tone } from "../status.ts";

const TONES: Readonly<Record<Difference["kind"], Tone>> = {
  edit: "busy",
  drift: "warn",
  ignored: "idle",
  temporary: "idle",
};

function shown(value: unknown): string {
  return value === null || value === undefined ? "–" : valueText(value);
}

function emptyText({ status: { differences, observed, stale } }: Resource): string {
  if (!differences) return "The stack is older than this dashboard, and does not list differences.";
  if (!observed) return "EC2 has reported nothing yet.";
  return stale ? "There were no differences when EC2 was last read." : "No differences.";
}

/** The server's `status.differences`, as they are. */
export function Differences({ resource }: { resource: Resource }): VNode {
  const { differences = [], observed } = resource.status;
  const echo = observed && { ...observed, instances: undefined, kept_instances: undefined };
  return (
    <Card title="Desired and observed">
      {differences.length === 0 ? (
        <p class="empty">{emptyText(resource)}</p>
      ) : (
        <div class="comparison">
          <Table columns={["Field", "Desired", "Observed", "Remark"]}>
            {differences.map(({ path, desired, observed, kind, remark }, index) => (
              <tr key={index} class={kind}>
                <th scope="row">{path}</th>
                <td>{shown(desired)}</td>
                <td>{shown(observed)}</td>
                <td>
                  <Badge tone={TONES[kind]}>{kind}</Badge> <Prose text={remark} />
                </td>
              </tr>
            ))}
          </Table>
        </div>
      )}
      <footer class="stack">
        <Folded summary="The whole spec" text={JSON.stringify(resource.spec, null, 2)} />
        {echo && <Folded summary="All that EC2 reports" text={JSON.stringify(echo, null, 2)} />}
      </footer>
    </Card>
  );
}
