import type { PutEventsRequest, PutEventsRequestEntry, PutEventsResponse } from "@aws-sdk/client-eventbridge";
import type {
  ListExecutionsInput,
  ListExecutionsOutput,
  StartExecutionInput,
  StartExecutionOutput,
} from "@aws-sdk/client-sfn";
import type {
  DeleteMessageBatchRequest,
  DeleteMessageBatchResult,
  ReceiveMessageRequest,
  ReceiveMessageResult,
} from "@aws-sdk/client-sqs";
import { parseObject } from "../client/errors.ts";
import { ServiceError } from "./errors.ts";
import type { BusEvent, EventBus } from "./event-bus.ts";
import { LIMITS } from "./limits.ts";
import type { Manifest } from "./manifest.ts";
import type { Queue } from "./queue.ts";
import type { Workflows } from "./workflows.ts";

/** The Step Functions, EventBridge and SQS actions that handlers use, in the AWS SDK's shapes. */
export interface ServiceCalls {
  StartExecution(input: StartExecutionInput): StartExecutionOutput;
  ListExecutions(input: ListExecutionsInput): ListExecutionsOutput;
  PutEvents(input: PutEventsRequest): PutEventsResponse;
  ReceiveMessage(input: ReceiveMessageRequest): ReceiveMessageResult;
  DeleteMessageBatch(input: DeleteMessageBatchRequest): DeleteMessageBatchResult;
}

export interface ServiceCallOptions {
  manifest: Manifest;
  workflows: Workflows;
  bus: EventBus;
  queue: Queue;
  newId(): string;
  publish(event: BusEvent): void;
}

export function createServiceCalls({
  manifest,
  workflows,
  bus,
  queue,
  newId,
  publish,
}: ServiceCallOptions): ServiceCalls {
  function checkMachine(arn: string | undefined): void {
    if (arn === manifest.stateMachine.arn) return;
    throw new ServiceError("StateMachineDoesNotExist", `State Machine Does Not Exist: '${arn}'`);
  }

  function checkQueueCall(url: string | undefined, messages: number): void {
    if (url !== manifest.queue.url) throw new ServiceError("QueueDoesNotExist", "The specified queue does not exist.");
    if (messages < 1 || messages > LIMITS.messagesPerCall)
      throw new ServiceError("InvalidParameterValue", `A call takes 1 to ${LIMITS.messagesPerCall} messages.`);
  }

  function putEvent(entry: PutEventsRequestEntry): NonNullable<PutEventsResponse["Entries"]>[number] {
    if (!entry.Source || !entry.DetailType || !entry.Detail) {
      return { ErrorCode: "InvalidArgument", ErrorMessage: "Source, DetailType and Detail are required." };
    }
    if (entry.Source.startsWith("aws.")) {
      return { ErrorCode: "NotAuthorizedForSourceException", ErrorMessage: "Not authorized for the source." };
    }
    const detail = parseObject(entry.Detail);
    if (!detail || Array.isArray(detail)) return { ErrorCode: "MalformedDetail", ErrorMessage: "Detail is malformed." };
    const resources = entry.Resources ?? [];
    const event = bus.envelope({ source: entry.Source, "detail-type": entry.DetailType, resources, detail });
    publish(event);
    return { EventId: event.id };
  }

  return {
    StartExecution: ({ stateMachineArn, name = newId(), input = "{}" }) => {
      checkMachine(stateMachineArn);
      const execution = workflows.start(name, input);
      return { executionArn: execution.arn, startDate: new Date(execution.startedAt) };
    },

    ListExecutions: ({ stateMachineArn, statusFilter, maxResults, nextToken }) => {
      checkMachine(stateMachineArn);
      const size = maxResults || 100;
      if (size > 1000) throw new ServiceError("ValidationException", "maxResults must be at most 1000.");
      const newestFirst = workflows.all().reverse();
      // The token names the first execution of the next page, so that none is skipped when others end meanwhile.
      const from = nextToken === undefined ? 0 : newestFirst.findIndex(({ name }) => name === nextToken);
      if (from < 0) throw new ServiceError("InvalidToken", "Invalid Token");
      const rest = newestFirst.slice(from).filter(({ status }) => !statusFilter || status === statusFilter);
      return {
        nextToken: rest[size]?.name,
        executions: rest.slice(0, size).map(({ arn, name, status, startedAt, stoppedAt }) => ({
          executionArn: arn,
          stateMachineArn,
          name,
          status,
          startDate: new Date(startedAt),
          stopDate: stoppedAt === undefined ? undefined : new Date(stoppedAt),
        })),
      };
    },

    PutEvents: ({ Entries = [] }) => {
      if (Entries.length < 1 || Entries.length > LIMITS.eventsPerPut) {
        throw new ServiceError("ValidationException", `Entries must hold 1 to ${LIMITS.eventsPerPut} events.`);
      }
      if (Buffer.byteLength(JSON.stringify(Entries)) > LIMITS.putEventsBytes) {
        throw new ServiceError("ValidationException", "Total size of the entries in the request is over the limit.");
      }
      const results = Entries.map(putEvent);
      return { Entries: results, FailedEntryCount: results.filter((result) => result.ErrorCode).length };
    },

    ReceiveMessage: ({ QueueUrl, MaxNumberOfMessages = 1, MessageSystemAttributeNames = [] }) => {
      checkQueueCall(QueueUrl, MaxNumberOfMessages);
      const Messages = queue.receive(MaxNumberOfMessages).map(({ id, receipt, body, md5, sentAt }) => ({
        MessageId: id,
        ReceiptHandle: receipt,
        Body: body,
        MD5OfBody: md5,
        Attributes: MessageSystemAttributeNames.includes("SentTimestamp") ? { SentTimestamp: `${sentAt}` } : undefined,
      }));
      return Messages.length > 0 ? { Messages } : {};
    },

    DeleteMessageBatch: ({ QueueUrl, Entries = [] }) => {
      checkQueueCall(QueueUrl, Entries.length);
      queue.delete(Entries.map(({ ReceiptHandle = "" }) => ReceiptHandle));
      return { Successful: Entries.map(({ Id }) => ({ Id })), Failed: [] };
    },
  };
}
