import type { VNode } from "preact";
import type { Usage } from "../../../api/model.ts";
import { money, number, percent } from "../format.ts";
import { Card, Table } from "../shared/parts.tsx";

interface Props {
  title: string;
  heading: string;
  rows: readonly (Usage & { label: string; gone?: boolean })[];
}

/** Each row's spend is drawn inside what the same hours cost On-Demand, so the empty part is the saving. */
export function Spend({ title, heading, rows }: Props): VNode {
  const most = rows.reduce((peak, row) => Math.max(peak, row.spend_usd ?? 0, row.on_demand_usd ?? 0), 0) || 1;
  const width = (usd: number | null): string => `${((usd ?? 0) / most) * 100}%`;
  const legend = (
    <span class="row muted" aria-hidden="true">
      <span class="swatch spent" /> spend <span class="swatch listed" /> On-Demand
    </span>
  );
  return (
    <Card title={title} aside={legend}>
      {rows.length === 0 ? (
        <p class="empty">Nothing ran in this time.</p>
      ) : (
        <div class="figures">
          <Table columns={[heading, "Spend", "On-Demand", "Saved", "Hours", "Interruptions"]}>
            {rows.map((row, index) => (
              <tr key={index}>
                <th scope="row">
                  <span class="labelled">
                    <span>
                      {row.label} {row.gone && <span class="chip">gone</span>}
                    </span>
                    <span class="against" aria-hidden="true">
                      <span class="listed" style={{ width: width(row.on_demand_usd) }} />
                      <span class="spent" style={{ width: width(row.spend_usd) }} />
                    </span>
                  </span>
                </th>
                <td>{money(row.spend_usd)}</td>
                <td>{money(row.on_demand_usd)}</td>
                <td>
                  {money(row.savings_usd)}{" "}
                  {row.savings_percent !== null && <span class="muted">{percent(row.savings_percent)}</span>}
                </td>
                <td>
                  {number(row.instance_hours)}{" "}
                  {row.unpriced_hours > 0 && <span class="ink warn">({number(row.unpriced_hours)} unpriced)</span>}
                </td>
                <td>{number(row.interruptions)}</td>
              </tr>
            ))}
          </Table>
        </div>
      )}
    </Card>
  );
}
