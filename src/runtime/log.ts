import type { Runtime } from "./runtime.ts";

export type LogFields = Readonly<Record<string, string | number | boolean | undefined>>;
type Metric = "ReconcileFailed" | "ScanCompleted" | "LastingShortfall" | "Contested" | "Orphans";

/** Fields are flat scalars, so that a spec, and the user data in it, cannot be logged by accident. */
export interface Log {
  info(message: string, fields?: LogFields): void;
  warn(message: string, fields?: LogFields): void;
  error(message: string, fields?: LogFields): void;
  count(metric: Metric, value: number): void;
  /** A log that adds these fields to every line. */
  about(fields: LogFields): Log;
}

export function createLog(runtime: Runtime, context: LogFields = {}): Log {
  const at =
    (level: string): Log["info"] =>
    (message, fields) =>
      runtime.write(JSON.stringify({ level, message, ...context, ...fields }));
  return {
    info: at("INFO"),
    warn: at("WARN"),
    error: at("ERROR"),
    about: (fields) => createLog(runtime, { ...context, ...fields }),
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
