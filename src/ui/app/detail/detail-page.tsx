import type { VNode } from "preact";
import { isPlain } from "../../../api/capacity-text.ts";
import type { Target } from "../../protocol.ts";
import { usePoll } from "../hooks/use-poll.ts";
import { useShortcuts } from "../hooks/use-shortcuts.ts";
import { listLink } from "../list/list-page.tsx";
import { linkTo, TABS, type Tab } from "../route.ts";
import { Heading } from "../shared/heading.tsx";
import { Badge, Card, PHASE_TONES } from "../shared/parts.tsx";
import { Liveness, Pending, Placeholder, Staleness } from "../shared/states.tsx";
import { Wanted } from "../shared/wanted.tsx";
import { Actions } from "./actions.tsx";
import { CapacityCard } from "./capacity-card.tsx";
import { ComparisonCard } from "./comparison-card.tsx";
import { Conditions, Figures, Warnings } from "./health.tsx";
import { EventsCard, EventTable, Revisions } from "./history.tsx";
import { Instances, Pools } from "./instances.tsx";
import { RolloutCard } from "./rollout-card.tsx";
import { readSnapshot, type Snapshot, snapshotIntervalMs } from "./snapshot.ts";
import { Workflow } from "./workflow.tsx";

const TAB_ORDER = Object.keys(TABS) as Tab[];

export function DetailPage({ target, tab }: { target: Target; tab: Tab }): VNode {
  const poll = usePoll<Snapshot | null>((previous) => readSnapshot(target, previous), snapshotIntervalMs);
  const snapshot = poll.data;
  const status = snapshot?.resource.status;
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
          {status && <Badge tone={PHASE_TONES[status.phase]}>{status.phase}</Badge>}
          {status?.rollout?.going_back && <Badge tone="warn">going back</Badge>}
        </span>
        <Liveness poll={poll} />
        {snapshot && <Actions snapshot={snapshot} onDone={poll.refresh} />}
      </div>
      <Staleness poll={poll} />
      {snapshot === undefined && <Pending poll={poll} what={target.name} />}
      {snapshot === null && (
        <Placeholder title={`There is no ${target.kind} named ${target.name}`}>
          <p>It was deleted, or it never existed.</p>
        </Placeholder>
      )}
      {snapshot && (
        <>
          <Warnings resource={snapshot.resource} />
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
            <Pools pools={resource.status.observed?.pools ?? []} />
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
      return <Instances observed={resource.status.observed} />;
    case "spec":
      return <ComparisonCard resource={resource} />;
    case "events":
      return <EventsCard events={events} />;
    case "revisions":
      return <Revisions revisions={revisions} />;
  }
}
