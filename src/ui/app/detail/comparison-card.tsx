import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Resource } from "../../../api/model.ts";
import { plural, valueText } from "../format.ts";
import { Badge, Card, Table, Toggle } from "../shared/parts.tsx";
import { compare, type Verdict } from "./comparison.ts";

const REMARKS: Readonly<Record<Verdict, string>> = {
  same: "",
  differs: "differs",
  unread: "not reported",
  added: "only in EC2",
  ignored: "in ignore_changes",
  fallback: "On-Demand fallback",
  scaled: "scaled",
  respelt: "as EC2 writes it",
};

export function ComparisonCard({ resource }: { resource: Resource }): VNode {
  const [differencesOnly, setDifferencesOnly] = useState(false);
  const fields = useMemo(() => compare(resource), [resource]);
  const differences = fields.filter(({ verdict }) => verdict === "differs");
  const narrowed = differencesOnly && differences.length > 0;
  const summary =
    differences.length > 0 ? (
      <Toggle pressed={narrowed} onPress={() => setDifferencesOnly(!narrowed)}>
        show only the {plural(differences.length, "difference")}
      </Toggle>
    ) : (
      <span class="muted">{resource.status.observed ? "No differences." : "EC2 has reported nothing yet."}</span>
    );
  return (
    <Card title="Desired and observed" aside={summary}>
      <div class="comparison">
        <Table columns={["Field", "Desired", "Observed in EC2", "Remark"]}>
          {(narrowed ? differences : fields).map(({ path, desired, observed, verdict }) => (
            <tr key={path} class={verdict}>
              <th scope="row">{path}</th>
              <td>{desired === undefined ? "–" : valueText(desired)}</td>
              <td>{observed === undefined ? "–" : valueText(observed)}</td>
              <td>{verdict === "differs" ? <Badge tone="warn">{REMARKS[verdict]}</Badge> : REMARKS[verdict]}</td>
            </tr>
          ))}
        </Table>
      </div>
    </Card>
  );
}
