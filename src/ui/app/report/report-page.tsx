import type { VNode } from "preact";
import type { Report } from "../../../api/model.ts";
import { readReport } from "../api.ts";
import { moment, money, number, percent } from "../format.ts";
import { usePoll } from "../hooks/use-poll.ts";
import { replaceRoute } from "../hooks/use-route.ts";
import { Heading } from "../shared/heading.tsx";
import { Stat, Toggle } from "../shared/parts.tsx";
import { Notice, Omissions, Pending, Staleness } from "../shared/states.tsx";
import { Interruptions, Unpriced } from "./pools.tsx";
import { Spend } from "./spend.tsx";

const SPANS = ["24h", "7d", "30d", "90d"];
const INTERVAL_MS = 300_000;
const PATIENCE_MS = 20_000;

interface Query {
  since: string;
  by: string;
}

export function ReportPage({ query: address }: { query: URLSearchParams }): VNode {
  const query = { since: address.get("since") ?? "7d", by: address.get("by") ?? "fleet" };
  const change = (edit: Partial<Query>): void => replaceRoute(`#/report?${new URLSearchParams({ ...query, ...edit })}`);
  const group = (event: Event): void => {
    event.preventDefault();
    const key = String(new FormData(event.currentTarget as HTMLFormElement).get("tag")).trim();
    change({ by: key ? `tag:${key}` : "fleet" });
  };
  return (
    <>
      <div class="page-head">
        <Heading text="Report" />
        <fieldset class="toggles" aria-label="Time span">
          {SPANS.map((since) => (
            <Toggle key={since} pressed={since === query.since} onPress={() => change({ since })}>
              {since}
            </Toggle>
          ))}
        </fieldset>
        <form class="row push" onSubmit={group}>
          <input
            key={query.by}
            name="tag"
            aria-label="Group by this tag"
            placeholder="A tag's key, or by fleet"
            defaultValue={tagOf(query.by)}
          />
          <button type="submit">Group</button>
        </form>
      </div>
      <Answer key={JSON.stringify(query)} query={query} />
    </>
  );
}

function tagOf(by: string): string | undefined {
  return /^tag:(.+)$/s.exec(by)?.[1];
}

function Answer({ query }: { query: Query }): VNode {
  const poll = usePoll(
    () => readReport(query),
    () => INTERVAL_MS,
    { patienceMs: PATIENCE_MS },
  );
  if (!poll.data) return <Pending poll={poll} what="the report" />;
  const { notes, groups, days, pools, unpriced, omitted, by } = poll.data;
  const tag = tagOf(by);
  return (
    <>
      <Staleness poll={poll} />
      <Notice tone="idle" title={notes[0] ?? "This is an estimate."}>
        {notes.slice(1).join(" ")}
      </Notice>
      <Omissions omitted={omitted} />
      <Totals report={poll.data} />
      <Spend
        title={tag ? `Spend by ${tag}` : "Spend by fleet"}
        heading={tag ?? "Resource"}
        rows={groups.map((group) => ({ ...group, label: group.key ?? "(no such tag)" }))}
      />
      <Interruptions pools={pools} />
      <Spend title="Spend by day" heading="Day, in UTC" rows={days.map((day) => ({ ...day, label: day.day }))} />
      {unpriced.length > 0 && <Unpriced rows={unpriced} />}
    </>
  );
}

function Totals({ report: { total, since, until } }: { report: Report }): VNode {
  const unpriced = total.unpriced_hours > 0 && `leaves out ${number(total.unpriced_hours)} hours with no price`;
  return (
    <dl class="stats">
      <Stat label="Spend" note={unpriced || `${moment(since)} to ${moment(until)}`}>
        {money(total.spend_usd)}
      </Stat>
      <Stat label="Saved" note={`${percent(total.savings_percent)} of ${money(total.on_demand_usd)} On-Demand`}>
        {money(total.savings_usd)}
      </Stat>
      <Stat
        label="Instance-hours"
        note={`${number(total.spot_hours)} Spot, ${number(total.on_demand_hours)} On-Demand`}
      >
        {number(total.instance_hours)}
      </Stat>
      <Stat label="Interruptions" note="our own scale-in is not one">
        {number(total.interruptions)}
      </Stat>
    </dl>
  );
}
