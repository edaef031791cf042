import type { VNode } from "preact";
import type { Resource } from "../../../api/model.ts";
import { groupBy, sum } from "../../../lib/collections.ts";
import { dollars, monthly, number, plural } from "../format.ts";
import { Stat } from "../shared/parts.tsx";
import { labelOf, needsAttention } from "../status.ts";

/** Sums of the server's figures for each resource. */
export function Totals({ resources }: { resources: readonly Resource[] }): VNode {
  const fleets = resources.filter(({ kind }) => kind === "fleet").length;
  const troubled = resources.filter(needsAttention);
  const troubles = [...groupBy(troubled, labelOf)].map(([label, some]) => `${number(some.length)} ${label}`);
  const instances = (state: "billed" | "stopped"): number =>
    sum(resources.map(({ status }) => status.instances?.[state] ?? 0));
  const prices = resources.flatMap(({ status }) => status.cost?.hourly_usd ?? []);
  const unpriced = resources.length - prices.length;
  const isJudged = resources.every(({ status }) => status.verdict);

  return (
    <dl class="stats">
      <Stat
        label="Managed"
        note={`${plural(fleets, "fleet")}, ${plural(resources.length - fleets, "single instance")}`}
      >
        {number(resources.length)}
      </Stat>
      <Stat
        label="Need attention"
        note={isJudged ? troubles.sort().join(", ") : "the stack is older: run `spotkeeper deploy`"}
      >
        <span class={troubled.length > 0 ? "ink bad" : undefined}>
          {isJudged ? number(troubled.length) : "unknown"}
        </span>
      </Stat>
      <Stat
        label="Instances"
        note={instances("stopped") > 0 ? `billed, and ${number(instances("stopped"))} stopped` : "billed"}
      >
        {isJudged ? number(instances("billed")) : "unknown"}
      </Stat>
      <Stat label="Cost" note={unpriced > 0 ? `leaves out ${number(unpriced)} with no price` : monthly(sum(prices))}>
        {prices.length > 0 ? `${dollars(sum(prices))}/h` : "unknown"}
      </Stat>
    </dl>
  );
}
