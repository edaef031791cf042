import type { Connection } from "../runtime/runtime.ts";

export interface ClientSettings extends Connection {
  maxAttempts: number;
  cacheMiddleware: true;
  requestHandler: { requestTimeout: number; throwOnRequestTimeout: true };
}

/** The SDK waits forever by default. This limit ends a hung call well inside a Lambda's own timeout. */
export function clientSettings(connection: Connection, maxAttempts: number, timeoutMs = 20_000): ClientSettings {
  const requestHandler = { requestTimeout: timeoutMs, throwOnRequestTimeout: true } as const;
  return { maxAttempts, cacheMiddleware: true, requestHandler, ...connection };
}
