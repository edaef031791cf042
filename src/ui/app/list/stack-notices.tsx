import type { VNode } from "preact";
import { readStackStatus } from "../api.ts";
import { duration, plural } from "../format.ts";
import { usePoll } from "../hooks/use-poll.ts";
import { Notice } from "../shared/states.tsx";

const INTERVAL_MS = 15_000;
/** Ten missed scans at the default rate. */
const STALLED_AFTER_MS = 10 * 60_000;

/** Trouble that belongs to no one resource. */
export function StackNotices(): VNode {
  const { data, error, loadedAt = 0 } = usePoll(readStackStatus, () => INTERVAL_MS, { remember: "stack" });
  // Measured when the answer came: a dashboard that is offline says nothing about the scan.
  const silenceMs = data?.last_scan_at ? loadedAt - Date.parse(data.last_scan_at) : 0;
  return (
    <>
      {error && !data && (
        <Notice tone="warn" title="Could not read the last scan's findings.">
          {error}
        </Notice>
      )}
      {data?.last_scan_at === null && (
        <Notice tone="idle" title="No scan has finished yet.">
          Drift and orphans may not show until one does.
        </Notice>
      )}
      {silenceMs > STALLED_AFTER_MS && (
        <Notice tone="bad" title={`The last scan finished ${duration(silenceMs)} ago.`}>
          Drift may go unseen. Run <code>spotkeeper doctor</code>, and read the scan function's log.
        </Notice>
      )}
      {data && data.orphans.length > 0 && (
        <Notice
          tone="warn"
          title={`${plural(data.orphans.length + (data.omitted?.[0]?.count ?? 0), "orphan")} running.`}
        >
          An orphan carries spotkeeper's ownership tags but is in no record, so nothing heals or cancels it.
          <ul>
            {data.orphans.map(({ id, name, state }) => (
              <li key={id}>
                <code>{id}</code> tagged as {name}, {state}
              </li>
            ))}
          </ul>
        </Notice>
      )}
    </>
  );
}
