import pLimit from "p-limit";
import { parseObject } from "./errors.ts";
import type { Transport, TransportResponse } from "./transport.ts";

/** API Gateway gives any of these when Lambda has no room. Its answers, unlike the API's own, have no `detail`. */
export function isCongested({ status, body }: TransportResponse): boolean {
  return status === 429 || ((status === 500 || status === 503) && parseObject(body)?.detail === undefined);
}

/**
 * How many requests may be in flight after an answer. A refusal halves the number that were in flight when it was
 * sent, so a burst of refusals counts once. A whole window of other answers adds one.
 */
export function nextWindow(window: number, answer: { congested: boolean; inFlight: number }): number {
  return answer.congested ? Math.min(window, Math.max(1, answer.inFlight / 2)) : window + 1 / window;
}

/** Holds requests back once the account has shown that it runs few Lambdas at once. */
export function paced(transport: Transport): Transport {
  let window = Number.POSITIVE_INFINITY;
  const limit = pLimit(window);
  return (request) =>
    limit(async () => {
      const inFlight = limit.activeCount;
      const response = await transport(request);
      window = nextWindow(window, { congested: isCongested(response), inFlight });
      limit.concurrency = Math.floor(window);
      return response;
    });
}
