import type { VNode } from "preact";
import type { Report } from "../../../api/model.ts";
import { money, number } from "../format.ts";
import { Card, Table } from "../shared/parts.tsx";
import { Prose } from "../shared/prose.tsx";

export function Interruptions({ pools }: Pick<Report, "pools">): VNode {
  const spot = pools.filter(({ lifecycle }) => lifecycle === "spot");
  const most = spot.reduce((peak, { interruptions }) => Math.max(peak, interruptions), 1);
  return (
    <Card title="Interruptions by pool">
      {spot.length === 0 ? (
        <p class="empty">No Spot instance ran in this time.</p>
      ) : (
        <div class="figures">
          <Table columns={["Pool", "Interruptions", "Per 1,000 hours", "Hours", "Spend"]}>
            {spot.map((pool) => (
              <tr key={pool.instance_type + pool.availability_zone}>
                <th scope="row">
                  <span class="labelled">
                    <span>
                      {pool.instance_type} in {pool.availability_zone}
                    </span>
                    <span class="against" aria-hidden="true">
                      <span class="interrupted" style={{ width: `${(pool.interruptions / most) * 100}%` }} />
                    </span>
                  </span>
                </th>
                <td>{number(pool.interruptions)}</td>
                <td>{pool.interruptions_per_1000_hours === null ? "–" : number(pool.interruptions_per_1000_hours)}</td>
                <td>{number(pool.instance_hours)}</td>
                <td>{money(pool.spend_usd)}</td>
              </tr>
            ))}
          </Table>
        </div>
      )}
    </Card>
  );
}

export function Unpriced({ rows }: { rows: Report["unpriced"] }): VNode {
  return (
    <Card title="Missing prices">
      <Table columns={["Pool", "Price", "Hours", "Why"]}>
        {rows.map(({ instance_type, availability_zone, price, instance_hours, reason }, index) => (
          <tr key={index}>
            <th scope="row">{[instance_type, availability_zone].filter(Boolean).join(" in ")}</th>
            <td>{price === "spot" ? "Spot" : "On-Demand"}</td>
            <td>{number(instance_hours)}</td>
            <td class="prose">
              <Prose text={reason} />
            </td>
          </tr>
        ))}
      </Table>
    </Card>
  );
}
