// Takes events off their queue: one by one while they are few, and a second's worth at a time in a storm.
//
// Lambda's own batching window would do the second, but with one set it may hold a lone message for 20 seconds. Without
// one it brings ten at most, so in a storm the handler fetches the rest itself.
import type { SQSBatchResponse, SQSEvent, SQSRecord } from "aws-lambda";
import pMap from "p-map";
import { deleteMessages, MESSAGES_PER_CALL, type Message, type Queue, receiveMessages } from "../aws/queue.ts";
import { chunks } from "../lib/collections.ts";
import { describeError, type Log } from "../runtime/log.ts";
import { type Delivery, type EventPorts, onEvents } from "./on-event.ts";
import type { BusEvent } from "./signals.ts";

const STORM = { messages: 10, withinMs: 1_000 };
const GATHER_MS = 1_000;
const MOST_GATHERED = 500;
const CALLS_AT_ONCE = 5;

type InboxPorts = EventPorts & { queue: Queue };

/** While a stack is being upgraded, the rules of a release without a queue still send their events directly. */
export type Trigger = SQSEvent | BusEvent | null;

/** A sandbox keeps one, so that it can tell a storm from what its last invocations brought. */
export class Inbox {
  private arrivals: number[] = [];

  async handle(ports: InboxPorts, trigger: Trigger): Promise<SQSBatchResponse> {
    if (!isBatch(trigger)) return handleDirect(ports, trigger);
    const brought = trigger.Records.map(messageOf);
    this.count(brought, ports.now());
    const gathered = this.arrivals.length >= STORM.messages ? await gather(ports) : [];
    const deliveries = [...brought, ...gathered].map((message) => ({ ...message, event: eventIn(message, ports.log) }));
    const failures = await onEvents(ports, deliveries);
    for (const { error, deliveries: some } of failures)
      ports.log.warn("Events will be delivered again", { events: some.length, error: describeError(error) });

    const failed = new Set(failures.flatMap((failure) => failure.deliveries.map(({ id }) => id)));
    await remove(
      ports,
      gathered.filter(({ id }) => !failed.has(id)),
    );
    this.count(gathered, ports.now());
    return { batchItemFailures: brought.filter(({ id }) => failed.has(id)).map(({ id }) => ({ itemIdentifier: id })) };
  }

  private count(messages: readonly Message[], now: number): void {
    this.arrivals = [...this.arrivals.filter((at) => at > now - STORM.withinMs), ...messages.map(() => now)];
  }
}

function isBatch(trigger: Trigger): trigger is SQSEvent {
  return Array.isArray((trigger as SQSEvent | null)?.Records);
}

async function handleDirect(ports: EventPorts, event: Delivery["event"]): Promise<SQSBatchResponse> {
  const [failure] = await onEvents(ports, [{ id: "direct", event, sentAt: ports.now() }]);
  if (failure) throw failure.error;
  return { batchItemFailures: [] };
}

function messageOf({ messageId, receiptHandle, body, attributes }: SQSRecord): Message {
  return { id: messageId, receipt: receiptHandle, body, sentAt: Number(attributes.SentTimestamp) };
}

function eventIn({ id, body }: Message, log: Log): Delivery["event"] {
  try {
    return JSON.parse(body);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    log.warn("A message that is not JSON was dropped", { messageId: id });
    return null;
  }
}

/** Whatever it cannot get, Lambda brings to a later invocation. */
async function gather({ queue, log }: InboxPorts): Promise<Message[]> {
  await new Promise((resolve) => setTimeout(resolve, GATHER_MS));
  const gathered: Message[] = [];
  const receive = (): Promise<Message[]> =>
    receiveMessages(queue).catch((error: unknown) => {
      log.warn("Could not receive more events", { error: describeError(error) });
      return [];
    });
  for (let calls = 1; gathered.length < MOST_GATHERED; calls = CALLS_AT_ONCE) {
    const round = (await Promise.all(Array.from({ length: calls }, receive))).flat();
    gathered.push(...round);
    // SQS often gives less than it has, but a round this thin means that little is left.
    if (round.length < calls) break;
  }
  return gathered;
}

/** One that stays is handled again, which does no harm. */
async function remove({ queue, log }: InboxPorts, messages: readonly Message[]): Promise<void> {
  const removeSome = (some: Message[]): Promise<void> =>
    deleteMessages(queue, some).catch((error: unknown) =>
      log.warn("Could not delete handled events", { error: describeError(error) }),
    );
  await pMap(chunks(messages, MESSAGES_PER_CALL), removeSome, { concurrency: CALLS_AT_ONCE });
}
