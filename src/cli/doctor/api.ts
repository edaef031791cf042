import type { StackStatus } from "../../api/model.ts";
import type { Spotkeeper } from "../../client/client.ts";
import { count } from "../../lib/words.ts";
import { attempt, type Check, failed, ok, warning } from "./check.ts";

function scanChecks({ last_scan_at, orphans }: StackStatus, now: number, intervalMinutes?: number): Check[] {
  // The same silence raises the alarm on a deployed stack. With no interval to go by, it may be intended.
  const staleMinutes = Math.max(10, 3 * (intervalMinutes ?? 1));
  const stale = intervalMinutes === undefined ? warning : failed;
  const minutes = last_scan_at === null ? undefined : Math.floor((now - Date.parse(last_scan_at)) / 60_000);
  const advice = "check the scan function's schedule and logs, since only the scan catches drift that events miss.";
  const ids = orphans.map(({ id }) => id).join(", ");
  return [
    minutes === undefined
      ? warning("last scan", `No scan has finished yet. If the stack is older than its scan interval, ${advice}`)
      : minutes >= staleMinutes
        ? stale("last scan", `It finished ${minutes} minutes ago. Unless that is intended, ${advice}`)
        : ok("last scan", `finished at ${last_scan_at}`),
    orphans.length === 0
      ? ok("orphans", "none")
      : warning(
          "orphans",
          `${count(orphans.length, "fleet")} with our tags but no record: ${ids}. Import or cancel them.`,
        ),
  ];
}

export async function apiChecks(client: Spotkeeper, url: string, intervalMinutes?: number): Promise<Check[]> {
  const checks: Check[] = [];
  const status = await attempt(
    checks,
    "API",
    () => client.status(),
    () => `${url} answers`,
  );
  return status ? [...checks, ...scanChecks(status, Date.now(), intervalMinutes)] : checks;
}
