import type { Cloud } from "./cloud.ts";
import type { TableServer } from "./table-server.ts";

const EXPIRY_INTERVAL_MS = 3_600_000;

export interface Schedule {
  /** 0 for never. */
  seconds: number;
  atOnce: boolean;
  /** Runs first at each tick, even one whose scan is skipped. */
  onTick(): void;
}

/** Scans on the schedule, skipping a turn while the last scan still runs. Returns the way to stop. */
export function startSchedule(cloud: Cloud, table: TableServer, { seconds, atOnce, onTick }: Schedule): () => void {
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

  function tick(): void {
    onTick();
    void turn();
  }

  if (atOnce) void turn();
  const timer = seconds > 0 ? setInterval(tick, seconds * 1000) : undefined;
  return () => clearInterval(timer);
}
