/** AWS's own limits, which the local stack holds handlers to. The table's item size is enforced by dynalite. */
export const LIMITS = {
  statePayloadBytes: 262_144,
  historyEvents: 25_000,
  syncInvocationBytes: 6 * 1024 * 1024,
  asyncInvocationBytes: 1024 * 1024,
  httpBodyBytes: 10 * 1024 * 1024,
  httpHeadBytes: 10_240,
  messagesPerCall: 10,
  eventsPerPut: 10,
  putEventsBytes: 256 * 1024,
} as const;

/** Appends to a list that holds only the latest entries. */
export function keepLatest<T>(list: T[], entry: T, limit: number): void {
  list.push(entry);
  if (list.length > limit) list.shift();
}
