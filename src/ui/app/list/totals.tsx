import type { VNode } from "preact";
import type { Resource } from "../../../api/model.ts";
import { sum } from "../../../lib/collections.ts";
import { dollars, monthly, number, plural } from "../format.ts";
import { Stat } from "../shared/parts.tsx";
import { capacity, holding, isShort, needsAttention } from "../status.ts";

export function Totals({ resources }: { resources: readonly Resource[] }): VNode {
  const count = (test: (resource: Resource) => unknown): number => resources.filter(test).length;
  const fleets = count(({ kind }) => kind === "fleet");
  const troubled = count(needsAttention);
  const troubles = [
    `${number(count(({ status }) => status.phase === "failed"))} failed`,
    `${number(count((resource) => holding(resource, "Drifted")))} drifted`,
    `${number(count(isShort))} short`,
  ];
  const capacities = resources.filter(({ status }) => status.phase !== "ended").map(capacity);
  // One fleet's surplus must not hide another's shortfall.
  const covered = sum(capacities.map(({ fulfilled, target }) => Math.min(fulfilled, target)));
  const prices = resources.flatMap(({ status }) => status.cost?.hourly_usd ?? []);
  const unpriced = resources.length - prices.length;

  return (
    <dl class="stats">
      <Stat
        label="Managed"
        note={`${plural(fleets, "fleet")}, ${plural(resources.length - fleets, "single instance")}`}
      >
        {number(resources.length)}
      </Stat>
      <Stat label="Need attention" note={troubles.join(", ")}>
        <span class={troubled > 0 ? "ink bad" : undefined}>{number(troubled)}</span>
      </Stat>
      <Stat label="Capacity" note="of the target is fulfilled">
        {number(covered)} / {number(sum(capacities.map(({ target }) => target)))}
      </Stat>
      <Stat label="Cost" note={unpriced > 0 ? `leaves out ${number(unpriced)} with no price` : monthly(sum(prices))}>
        {prices.length > 0 ? `${dollars(sum(prices))}/h` : "unknown"}
      </Stat>
    </dl>
  );
}
