import type { Cloud } from "./cloud.ts";
import type { TableServer } from "./table-server.ts";

const EXPIRY_INTERVAL_MS = 3_600_000;

/** Scans every `seconds` (never at 0), skipping a turn while the last scan still runs. Returns the way to stop. */
export function startSchedule(cloud: Cloud, table: TableServer, seconds: number, atOnce: boolean): () => void {
  let busy = false;
  let expiredAt = Date.now();

  async function turn(): Promise<void> {
    if (busy) return;
    busy = true;
    await cloud.scan().catch((thrown) => cloud.report("The scan failed", thrown));
    if (Date.now() - expiredAt >= EXPIRY_INTERVAL_MS) {
      expiredAt = Date.now();
      await table.expire().catch((thrown) => cloud.report("Expired items could not be deleted", thrown));
    }
    busy = false;
  }

  if (atOnce) void turn();
  const timer = seconds > 0 ? setInterval(turn, seconds * 1000) : undefined;
  return () => clearInterval(timer);
}
