import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import type { Resource } from "../../../api/model.ts";
import { type Listing, listResources } from "../api.ts";
import { number } from "../format.ts";
import { usePoll } from "../hooks/use-poll.ts";
import { replaceRoute } from "../hooks/use-route.ts";
import { useShortcuts } from "../hooks/use-shortcuts.ts";
import { Heading } from "../shared/heading.tsx";
import { PHASE_TONES, Toggle } from "../shared/parts.tsx";
import { Liveness, Notice, Pending, Placeholder, Staleness } from "../shared/states.tsx";
import { focusRow, ResourceTable } from "./resource-table.tsx";
import { parseSelection, passes, type Selection, select, selectionLink } from "./selection.ts";
import { StackNotices } from "./stack-notices.tsx";
import { Totals } from "./totals.tsx";

const PAGE_SIZE = 50;
const FILTERS = ["", "attention", ...Object.keys(PHASE_TONES), "paused"];
const FILTER_LABELS: Readonly<Record<string, string>> = { "": "all", attention: "needs attention" };

/** Kept between visits, so that coming back from a resource shows the same rows at once. */
const lastVisit: { link: string; resources?: Resource[] | undefined } = { link: "#/" };

export function listLink(): string {
  return lastVisit.link;
}

/** Each read costs the table one item a resource, so long lists are read less often: 1,000 every 15 seconds. */
function intervalMs({ items }: Listing<Resource>): number {
  return Math.max(2000, items.length * 15);
}

export function ListPage({ query }: { query: URLSearchParams }): VNode {
  const poll = usePoll(listResources, intervalMs);
  const selection = parseSelection(query);
  const resources = poll.data?.items ?? (poll.error ? undefined : lastVisit.resources);
  const unreadable = poll.data?.unreadable ?? [];
  Object.assign(lastVisit, { link: selectionLink(selection), resources });
  useShortcuts({ n: () => location.assign("#/new") });

  return (
    <>
      <div class="page-head">
        <Heading text="Fleets and instances" />
        <Liveness poll={poll} />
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
  const matches = select(resources, selection);
  const pages = Math.max(1, Math.ceil(matches.length / PAGE_SIZE));
  const page = Math.min(selection.page, pages);
  const first = (page - 1) * PAGE_SIZE;
  const rows = matches.slice(first, first + PAGE_SIZE);
  const change = (edit: Partial<Selection>): void => replaceRoute(selectionLink({ ...selection, page: 1, ...edit }));
  const turn = (by: number): void => change({ page: Math.min(pages, Math.max(1, page + by)) });
  useShortcuts({
    "/": () => search.current?.select(),
    j: () => focusRow(1),
    k: () => focusRow(-1),
    "[": () => turn(-1),
    "]": () => turn(1),
  });

  return (
    <section class="card" aria-label="Resources">
      <header>
        <input
          ref={search}
          type="search"
          aria-label="Search"
          placeholder="Search name, id, tag, type or zone"
          value={selection.search}
          onInput={(event) => change({ search: event.currentTarget.value })}
          onKeyDown={(event) => {
            if (event.key !== "Enter" && event.key !== "ArrowDown") return;
            event.preventDefault();
            focusRow(1);
          }}
        />
        <fieldset class="toggles" aria-label="Filter">
          {FILTERS.map((filter) => {
            const count = resources.filter((resource) => passes(resource, filter)).length;
            const pressed = filter === selection.filter;
            return (
              (count > 0 || pressed) && (
                <Toggle key={filter} pressed={pressed} onPress={() => change({ filter })}>
                  {FILTER_LABELS[filter] ?? filter} <span class="count">{number(count)}</span>
                </Toggle>
              )
            );
          })}
        </fieldset>
      </header>
      {rows.length > 0 ? (
        <ResourceTable rows={rows} sort={selection.sort} onSort={(sort) => change({ sort })} />
      ) : (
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
