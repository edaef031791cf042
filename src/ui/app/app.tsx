import type { VNode } from "preact";
import { useErrorBoundary, useState } from "preact/hooks";
import { messageOf } from "../../client/errors.ts";
import { readStackStatus } from "./api.ts";
import { DetailPage } from "./detail/detail-page.tsx";
import { EditNotices } from "./editor/edit-notices.tsx";
import { EditorPage } from "./editor/editor-page.tsx";
import { usePoll } from "./hooks/use-poll.ts";
import { useRoute } from "./hooks/use-route.ts";
import { useShortcuts } from "./hooks/use-shortcuts.ts";
import { ListPage } from "./list/list-page.tsx";
import { ReportPage } from "./report/report-page.tsx";
import { type Route, resourcePath } from "./route.ts";
import { ShortcutHelp } from "./shared/shortcut-help.tsx";
import { PauseStackButton, StackPause } from "./shared/stack-pause.tsx";
import { Failure, Placeholder } from "./shared/states.tsx";
import { ThemePicker } from "./shared/theme-picker.tsx";

const STACK_INTERVAL_MS = 5000;

export function App(): VNode {
  const route = useRoute();
  const [helping, setHelping] = useState(false);
  const stack = usePoll(readStackStatus, () => STACK_INTERVAL_MS);
  useShortcuts({ "?": () => setHelping(true) });

  return (
    <>
      <header class="masthead">
        <a class="brand" href="#/">
          spotkeeper
        </a>
        <nav class="row pages" aria-label="Pages">
          <a href="#/" aria-current={route.page === "list" ? "page" : undefined}>
            Fleets
          </a>
          <a href="#/report" aria-current={route.page === "report" ? "page" : undefined}>
            Report
          </a>
        </nav>
        <PauseStackButton stack={stack} />
        <button type="button" class="quiet shortcuts" onClick={() => setHelping(true)}>
          Shortcuts <kbd>?</kbd>
        </button>
        <ThemePicker />
      </header>
      <main>
        <StackPause stack={stack} />
        <EditNotices route={route} />
        {/* The key drops one page's state when another opens. A change of tab keeps it. */}
        <Page
          key={`${route.page}${"target" in route && route.target ? resourcePath(route.target) : ""}`}
          route={route}
        />
      </main>
      {helping && <ShortcutHelp onClose={() => setHelping(false)} />}
    </>
  );
}

function Page({ route }: { route: Route }): VNode {
  const [error, retry] = useErrorBoundary();
  if (error) return <Failure title="This page could not be drawn" error={messageOf(error)} onRetry={retry} />;
  switch (route.page) {
    case "list":
      return <ListPage query={route.query} />;
    case "report":
      return <ReportPage query={route.query} />;
    case "detail":
      return <DetailPage target={route.target} tab={route.tab} />;
    case "editor":
      return <EditorPage target={route.target} />;
    case "unknown":
      return (
        <Placeholder title="There is no such page">
          <a href="#/">Show all resources</a>
        </Placeholder>
      );
  }
}
