import type { VNode } from "preact";
import { useErrorBoundary, useState } from "preact/hooks";
import { messageOf } from "../../client/errors.ts";
import { DetailPage } from "./detail/detail-page.tsx";
import { EditorPage } from "./editor/editor-page.tsx";
import { useRoute } from "./hooks/use-route.ts";
import { useShortcuts } from "./hooks/use-shortcuts.ts";
import { ListPage } from "./list/list-page.tsx";
import { type Route, resourcePath } from "./route.ts";
import { ShortcutHelp } from "./shared/shortcut-help.tsx";
import { StackPause } from "./shared/stack-pause.tsx";
import { Failure, Placeholder } from "./shared/states.tsx";
import { ThemePicker } from "./shared/theme-picker.tsx";

export function App(): VNode {
  const route = useRoute();
  const [helping, setHelping] = useState(false);
  useShortcuts({ "?": () => setHelping(true) });

  return (
    <>
      <header class="masthead">
        <a class="brand" href="#/">
          spotkeeper
        </a>
        <button type="button" class="quiet" onClick={() => setHelping(true)}>
          Shortcuts <kbd>?</kbd>
        </button>
        <ThemePicker />
      </header>
      <main>
        <StackPause />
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
