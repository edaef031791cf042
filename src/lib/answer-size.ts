/** A Lambda may answer with 6 MiB. The rest is for the headers and for what is added last. */
export const MAX_ANSWER_BYTES: number = 5_800_000;

/** An HTTP body is JSON inside the Lambda's JSON, so its quotes are escaped once more. */
export function bytesInAnswer(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(JSON.stringify(value)));
}
