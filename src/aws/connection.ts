import type { Connection } from "../runtime.ts";

export interface ClientSettings extends Connection {
  maxAttempts: number;
  requestHandler: { connectionTimeout: number; requestTimeout: number; throwOnRequestTimeout: true };
}

/** The SDK waits forever by default. These limits end a hung call well inside a Lambda's own timeout. */
export function clientSettings(connection: Connection, maxAttempts: number, timeoutMs = 20_000): ClientSettings {
  const requestHandler = { connectionTimeout: 5_000, requestTimeout: timeoutMs, throwOnRequestTimeout: true } as const;
  return { maxAttempts, requestHandler, ...connection };
}
