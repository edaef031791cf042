import type { Runtime } from "./runtime.ts";

type Fields = Readonly<Record<string, string | number | boolean | undefined>>;
type Metric = "ReconcileFailed" | "ScanCompleted" | "LastingShortfall" | "Orphans";

/** Fields are flat scalars, so that a spec, and the user data in it, cannot be logged by accident. */
export interface Log {
  info(message: string, fields?: Fields): void;
  warn(message: string, fields?: Fields): void;
  error(message: string, fields?: Fields): void;
  count(metric: Metric, value: number): void;
}

export function createLog(runtime: Runtime): Log {
  const at =
    (level: string): Log["info"] =>
    (message, fields) =>
      runtime.write(JSON.stringify({ level, message, ...fields }));
  return {
    info: at("INFO"),
    warn: at("WARN"),
    error: at("ERROR"),
    count(metric: Metric, value: number): void {
      const directive = { Namespace: "Spotkeeper", Dimensions: [[]], Metrics: [{ Name: metric, Unit: "Count" }] };
      const _aws = { Timestamp: runtime.now(), CloudWatchMetrics: [directive] };
      runtime.write(JSON.stringify({ _aws, [metric]: value }));
    },
  };
}

export function describeError(error: unknown): string {
  return error instanceof Error ? `${error.name}: ${error.message}` : String(error);
}
