import type { VNode } from "preact";
import { isPlain } from "../../../api/capacity-text.ts";
import type { Explanation, Resource } from "../../../api/model.ts";
import type { Target } from "../../protocol.ts";
import { usePoll } from "../hooks/use-poll.ts";
import { useShortcuts } from "../hooks/use-shortcuts.ts";
import { listLink } from "../list/list-page.tsx";
import { linkTo, TABS, type Tab } from "../route.ts";
import { Badges } from "../shared/badges.tsx";
import { Heading } from "../shared/heading.tsx";
import { Card } from "../shared/parts.tsx";
import { Liveness, Pending, Placeholder, Staleness } from "../shared/states.tsx";
import { Wanted } from "../shared/wanted.tsx";
import { needsAttention } from "../status.ts";
import { Actions } from "./actions.tsx";
import { CapacityCard } from "./capacity-card.tsx";
import { Causes } from "./causes.tsx";
import { Differences } from "./differences.tsx";
import { Conditions, Figures, Warnings } from "./health.tsx";
import { EventsCard, EventTable, Revisions } from "./history.tsx";
import { Instances, Pools } from "./instances.tsx";
import { RolloutCard } from "./rollout-card.tsx";
import { readSnapshot, type Snapshot, snapshotIntervalMs } from "./snapshot.ts";
import { useExplanation } from "./use-explanation.ts";
import { Workflow } from "./workflow.tsx";

const TAB_ORDER = Object.keys(TABS) as Tab[];

export function DetailPage({ target, tab }: { target: Target; tab: Tab }): VNode {
  const poll = usePoll<Snapshot | null>((previous) => readSnapshot(target, previous), snapshotIntervalMs, {
    remember: linkTo(target),
  });
  const snapshot = poll.data;
  const status = snapshot?.resource.status;
  const explained = useExplanation(snapshot);
  const judged = snapshot && withHealth(snapshot.resource, explained.explanation);
  useShortcuts({
    Escape: () => location.assign(listLink()),
    e: () => location.assign(linkTo(target, "edit")),
    ...Object.fromEntries(TAB_ORDER.map((each, index) => [index + 1, () => location.assign(linkTo(target, each))])),
  });

  return (
    <>
      <a class="back" href={listLink()}>
        Fleets and instances
      </a>
      <div class="page-head">
        <Heading text={target.name} />
        <span class="chip">{target.kind}</span>
        {snapshot?.resource.set && <span class="chip">set {snapshot.resource.set}</span>}
        <span class="row" role="status">
          {judged && <Badges resource={judged} />}
        </span>
        <Liveness poll={poll} observedAt={status?.observed_at} stale={status?.stale ? "Not live" : undefined} />
        {snapshot && <Actions snapshot={snapshot} onDone={poll.refresh} />}
      </div>
      <Staleness poll={poll} />
      {snapshot === undefined && <Pending poll={poll} what={target.name} />}
      {snapshot === null && (
        <Placeholder title={`There is no ${target.kind} named ${target.name}`}>
          <p>It was deleted, or it never existed.</p>
        </Placeholder>
      )}
      {snapshot && judged && (
        <>
          <Causes resource={judged} {...explained} />
          <Warnings resource={judged} causes={explained.explanation?.causes} />
          <Figures resource={snapshot.resource} />
          <nav class="tabs" aria-label="Views">
            {TAB_ORDER.map((each) => (
              <a key={each} href={linkTo(target, each)} aria-current={each === tab ? "page" : undefined}>
                {TABS[each]}
              </a>
            ))}
          </nav>
          <View snapshot={snapshot} tab={tab} now={poll.loadedAt ?? Date.now()} />
        </>
      )}
    </>
  );
}

/** At rest only `explain` reads the instances' health, so it may find trouble that the status cannot. */
function withHealth(resource: Resource, explanation: Explanation | undefined): Resource {
  const verdict = explanation?.verdict;
  if (verdict?.level !== "attention" || needsAttention(resource)) return resource;
  return { ...resource, status: { ...resource.status, verdict } };
}

function View({ snapshot, tab, now }: { snapshot: Snapshot; tab: Tab; now: number }): VNode {
  const { resource, events, revisions } = snapshot;
  const { capacity } = resource.status;
  switch (tab) {
    case "overview":
      return (
        <>
          {resource.status.rollout && <RolloutCard rollout={resource.status.rollout} />}
          {capacity && !isPlain(capacity) && (
            <Card title="Wanted capacity">
              <Wanted capacity={capacity} />
            </Card>
          )}
          <Workflow resource={resource} />
          <div class="columns">
            <CapacityCard events={events} fleets={resource.status.fleets} now={now} />
            <Pools totals={resource.status.instances} />
          </div>
          <div class="columns">
            <Card title="Latest events" aside={<a href={linkTo(resource, "events")}>All events</a>}>
              <EventTable events={events.slice(0, 6)} />
            </Card>
            <Conditions conditions={resource.status.conditions} />
          </div>
        </>
      );
    case "instances":
      return <Instances resource={resource} />;
    case "spec":
      return <Differences resource={resource} />;
    case "events":
      return <EventsCard events={events} />;
    case "revisions":
      return <Revisions revisions={revisions} />;
  }
}
