import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import type { Resource } from "../../../api/model.ts";
import { messageOf } from "../../../client/errors.ts";
import { distinct } from "../../../lib/collections.ts";
import { own } from "../../../spec/values.ts";
import { type Listing, listResources } from "../api.ts";
import { number } from "../format.ts";
import { usePoll } from "../hooks/use-poll.ts";
import { replaceRoute } from "../hooks/use-route.ts";
import { useShortcuts } from "../hooks/use-shortcuts.ts";
import { Heading } from "../shared/heading.tsx";
import { Toggle } from "../shared/parts.tsx";
import { Liveness, Loading, Notice, Pending, Placeholder, Staleness } from "../shared/states.tsx";
import { labelOf } from "../status.ts";
import { focusRow, ResourceTable } from "./resource-table.tsx";
import { parseSelection, passes, type Selection, select, selectionLink } from "./selection.ts";
import { StackNotices } from "./stack-notices.tsx";
import { Totals } from "./totals.tsx";
import { useSearch } from "./use-search.ts";

const PAGE_SIZE = 50;
const FILTER_LABELS: Readonly<Record<string, string>> = { "": "all", attention: "needs attention" };

/** Kept between visits, so that coming back from a resource shows the same rows. */
const lastVisit = { link: "#/" };

export function listLink(): string {
  return lastVisit.link;
}

/** Each read costs the table one item a resource, so long lists are read less often: 1,000 every 15 seconds. */
function intervalMs({ items }: Listing<Resource>): number {
  return Math.max(2000, items.length * 15);
}

export function ListPage({ query }: { query: URLSearchParams }): VNode {
  const poll = usePoll(() => listResources(), intervalMs, { remember: "list" });
  const selection = parseSelection(query);
  const resources = poll.data?.items;
  const unreadable = poll.data?.unreadable ?? [];
  lastVisit.link = selectionLink(selection);
  const stale = resources?.filter(({ status }) => status.stale).length ?? 0;
  useShortcuts({ n: () => location.assign("#/new") });

  return (
    <>
      <div class="page-head">
        <Heading text="Fleets and instances" />
        <Liveness poll={poll} stale={stale > 0 ? `${number(stale)} not read from EC2 lately` : undefined} />
        <a class="button primary push" href="#/new">
          New
        </a>
      </div>
      <Staleness poll={poll} />
      {resources && <StackNotices />}
      {unreadable.length > 0 && (
        <Notice
          tone="bad"
          title={`Left out, because this release cannot read what is stored: ${unreadable.join(", ")}.`}
        >
          If a newer release wrote it, deploy that release again.
        </Notice>
      )}
      {!resources && <Pending poll={poll} what="the list" />}
      {resources?.length === 0 && unreadable.length === 0 && (
        <Placeholder title="Nothing is managed yet">
          <p>
            <a href="#/new">Write a spec here</a>, or run <code>spotkeeper apply FILE</code>.
          </p>
          <p>
            To adopt fleets that already run, use <code>spotkeeper import --all</code>.
          </p>
        </Placeholder>
      )}
      {resources && resources.length > 0 && (
        <>
          <Totals resources={resources} />
          <Browser resources={resources} selection={selection} />
        </>
      )}
    </>
  );
}

function Browser({ resources, selection }: { resources: readonly Resource[]; selection: Selection }): VNode {
  const search = useRef<HTMLInputElement>(null);
  const card = useRef<HTMLElement>(null);
  const { found, isAsking, error } = useSearch(resources, selection.search);
  const matches = select(found, selection);
  const filters = distinct(["", "attention", ...[...found.map(labelOf), "paused", selection.filter].sort()]);
  const pages = Math.max(1, Math.ceil(matches.length / PAGE_SIZE));
  const page = Math.min(selection.page, pages);
  const first = (page - 1) * PAGE_SIZE;
  const rows = matches.slice(first, first + PAGE_SIZE);
  const change = (edit: Partial<Selection>): void => replaceRoute(selectionLink({ ...selection, page: 1, ...edit }));
  const turn = (by: number): void => {
    change({ page: Math.min(pages, Math.max(1, page + by)) });
    if ((card.current?.getBoundingClientRect().top ?? 0) < 0) card.current?.scrollIntoView();
  };
  useShortcuts({
    "/": () => search.current?.select(),
    j: () => focusRow(1),
    k: () => focusRow(-1),
    "[": () => turn(-1),
    "]": () => turn(1),
  });

  return (
    <section ref={card} class="card" aria-label="Resources">
      <header>
        <input
          ref={search}
          type="search"
          aria-label="Search"
          placeholder="Name, id, tag=value, type or zone"
          value={selection.search}
          onInput={(event) => change({ search: event.currentTarget.value })}
          onKeyDown={(event) => {
            if (event.key !== "Enter" && event.key !== "ArrowDown") return;
            event.preventDefault();
            focusRow(1);
          }}
        />
        <fieldset class="toggles" aria-label="Filter">
          {filters.map((filter) => {
            const count = found.filter((resource) => passes(resource, filter)).length;
            const pressed = filter === selection.filter;
            return (
              (count > 0 || pressed || Object.hasOwn(FILTER_LABELS, filter)) && (
                <Toggle key={filter} pressed={pressed} onPress={() => change({ filter })}>
                  {own(FILTER_LABELS, filter) ?? filter} <span class="count">{number(count)}</span>
                </Toggle>
              )
            );
          })}
        </fieldset>
      </header>
      {error !== undefined && (
        <div class="padded">
          <Notice tone="bad" title="Could not ask EC2 whose instance that is.">
            {messageOf(error)}
          </Notice>
        </div>
      )}
      {rows.length > 0 && <ResourceTable rows={rows} selection={selection} onSort={change} />}
      {rows.length === 0 && isAsking && <Loading what="the instance's owner" />}
      {rows.length === 0 && !isAsking && error === undefined && (
        <Placeholder title="Nothing matches">
          <button type="button" onClick={() => change({ search: "", filter: "" })}>
            Clear the search and filter
          </button>
        </Placeholder>
      )}
      <footer>
        <span class="muted" role="status">
          {rows.length > 0 ? `${number(first + 1)}–${number(first + rows.length)}` : 0} of {number(matches.length)}
        </span>
        {pages > 1 && (
          <>
            <button type="button" class="push" disabled={page === 1} onClick={() => turn(-1)}>
              Previous
            </button>
            <button type="button" disabled={page === pages} onClick={() => turn(1)}>
              Next
            </button>
          </>
        )}
      </footer>
    </section>
  );
}
