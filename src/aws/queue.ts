import { DeleteMessageBatchCommand, ReceiveMessageCommand, SQSClient } from "@aws-sdk/client-sqs";
import { type Runtime, type Services, setting } from "../runtime/runtime.ts";
import { clientSettings } from "./connection.ts";

/** The most that one call to SQS receives or deletes. */
export const MESSAGES_PER_CALL: number = 10;

export interface Queue {
  sqs: Services["sqs"];
  url: string;
}

export interface Message {
  id: string;
  receipt: string;
  body: string;
  sentAt: number;
}

export function connectQueue(runtime: Runtime): Queue {
  return {
    sqs: runtime.connect("sqs", (connection) => new SQSClient(clientSettings(connection, 2, 3_000))),
    url: setting(runtime, "EVENT_QUEUE_URL"),
  };
}

/** Does not wait, and may give fewer than there are. What it gives is hidden from others until the visibility timeout. */
export async function receiveMessages({ sqs, url }: Queue): Promise<Message[]> {
  const { Messages = [] } = await sqs.send(
    new ReceiveMessageCommand({
      QueueUrl: url,
      MaxNumberOfMessages: MESSAGES_PER_CALL,
      MessageSystemAttributeNames: ["SentTimestamp"],
    }),
  );
  return Messages.map(({ MessageId = "", ReceiptHandle = "", Body = "", Attributes }) => ({
    id: MessageId,
    receipt: ReceiptHandle,
    body: Body,
    sentAt: Number(Attributes?.SentTimestamp),
  }));
}

export async function deleteMessages({ sqs, url }: Queue, messages: readonly Message[]): Promise<void> {
  const Entries = messages.map(({ receipt }, index) => ({ Id: String(index), ReceiptHandle: receipt }));
  const { Failed: [failure] = [] } = await sqs.send(new DeleteMessageBatchCommand({ QueueUrl: url, Entries }));
  if (failure) throw new Error(`SQS did not delete a message: ${failure.Code}`);
}
