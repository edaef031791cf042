// Lambda's event source mapping for an SQS queue, without a batching window.
import type { SQSBatchResponse, SQSEvent, SQSRecord } from "aws-lambda";
import type { Lambdas } from "./lambdas.ts";
import type { Manifest } from "./manifest.ts";
import type { Queue, Received } from "./queue.ts";

export interface EventSource {
  /** Starts invocations for what is visible, as far as the concurrency allows. */
  poll(): void;
  /** Resolves once every message so far has been tried. */
  caughtUp(): Promise<void>;
}

export function createEventSource(
  manifest: Manifest,
  queue: Queue,
  lambdas: Lambdas,
  onFailure: (thrown: unknown) => void,
): EventSource {
  const { consumer, batchSize, maxConcurrency } = manifest.queue;
  const pollers = new Set<Promise<void>>();

  async function deliver(batch: readonly Received[]): Promise<void> {
    const event: SQSEvent = { Records: batch.map((message) => recordOf(manifest, message)) };
    const answer = await lambdas.invoke({ function: consumer, trigger: "queue", event });
    const failed = (answer as Partial<SQSBatchResponse> | null)?.batchItemFailures?.map((one) => one.itemIdentifier);
    if (failed?.some((id) => !batch.some((message) => message.id === id)))
      throw new Error("The answer names a message that was not in the batch, so all of the batch has failed.");
    queue.delete(batch.filter(({ id }) => !failed?.includes(id)).map(({ receipt }) => receipt));
  }

  async function drain(): Promise<void> {
    // Never inside the call that sent the message.
    await Promise.resolve();
    while (queue.hasVisible) await deliver(queue.receive(batchSize)).catch(onFailure);
  }

  function poll(): void {
    if (pollers.size >= maxConcurrency || !queue.hasVisible) return;
    const poller: Promise<void> = drain().then(() => {
      pollers.delete(poller);
      poll();
    });
    pollers.add(poller);
  }

  return {
    poll,
    caughtUp: async () => {
      while (pollers.size > 0) await Promise.all(pollers);
    },
  };
}

function recordOf({ queue, region }: Manifest, message: Received): SQSRecord {
  return {
    messageId: message.id,
    receiptHandle: message.receipt,
    body: message.body,
    md5OfBody: message.md5,
    attributes: {
      ApproximateReceiveCount: String(message.receives),
      SentTimestamp: String(message.sentAt),
      SenderId: "events.amazonaws.com",
      ApproximateFirstReceiveTimestamp: String(message.sentAt),
    },
    messageAttributes: {},
    eventSource: "aws:sqs",
    eventSourceARN: queue.arn,
    awsRegion: region,
  };
}
