import {
  type AttributeValue,
  BatchGetItemCommand,
  DeleteItemCommand,
  DescribeTableCommand,
  DynamoDBClient,
  GetItemCommand,
  PutItemCommand,
  QueryCommand,
  UpdateItemCommand,
} from "@aws-sdk/client-dynamodb";
import { marshall, unmarshall } from "@aws-sdk/util-dynamodb";
import { chunks } from "../lib/collections.ts";
import { describeError } from "../runtime/log.ts";
import { type Runtime, setting } from "../runtime/runtime.ts";
import {
  type Condition,
  type Item,
  type Key,
  type Page,
  type Query,
  type Range,
  type Table,
  TableError,
  type TableIdentity,
} from "../runtime/table.ts";
import { clientSettings } from "./connection.ts";

type Attributes = Record<string, AttributeValue>;

// Less than it takes to delete a table and restore another under its name.
const IDENTITY_KEPT_MS = 60_000;

interface Expression {
  ConditionExpression?: string;
  ExpressionAttributeNames?: Record<string, string>;
  ExpressionAttributeValues?: Attributes;
}

export function connectTable(runtime: Runtime): Table {
  return runtime.connect("table", (connection) =>
    dynamoTable(new DynamoDBClient(clientSettings(connection, 3)), setting(runtime, "TABLE_NAME")),
  );
}

export function dynamoTable(client: Pick<DynamoDBClient, "send">, TableName: string): Table {
  let known: { identity: TableIdentity; at: number } | undefined;
  return {
    async describe(): Promise<TableIdentity> {
      if (known && Date.now() < known.at + IDENTITY_KEPT_MS) return known.identity;
      const { Table = {} } = await client.send(new DescribeTableCommand({ TableName })).catch(rethrow);
      const { TableId: id = TableName, CreationDateTime, RestoreSummary } = Table;
      const identity = { id, createdAt: Number(CreationDateTime ?? 0), isRestored: RestoreSummary !== undefined };
      known = { identity, at: Date.now() };
      return identity;
    },

    async get(key: Key): Promise<Item | undefined> {
      const answer = await client
        .send(new GetItemCommand({ TableName, Key: marshall(key), ConsistentRead: true }))
        .catch(rethrow);
      return answer.Item && toItem(answer.Item);
    },

    async getMany(keys: readonly Key[]): Promise<Item[]> {
      const items: Item[] = [];
      for (const batch of chunks(keys, 100)) {
        // Each answer holds at least one key's result, or the call throws, so this ends.
        for (let Keys = batch.map((key) => marshall(key)); Keys.length > 0; ) {
          const RequestItems = { [TableName]: { Keys, ConsistentRead: true } };
          const answer = await client.send(new BatchGetItemCommand({ RequestItems })).catch(rethrow);
          items.push(...(answer.Responses?.[TableName] ?? []).map(toItem));
          Keys = answer.UnprocessedKeys?.[TableName]?.Keys ?? [];
        }
      }
      return items;
    },

    async query({ pk, prefix, after, limit, descending, mayLag }: Query): Promise<Page<Item>> {
      const answer = await client
        .send(
          new QueryCommand({
            TableName,
            KeyConditionExpression: prefix ? "pk = :pk AND begins_with(sk, :prefix)" : "pk = :pk",
            ExpressionAttributeValues: marshall(prefix ? { ":pk": pk, ":prefix": prefix } : { ":pk": pk }),
            ExclusiveStartKey: after === undefined ? undefined : marshall({ pk, sk: after }),
            Limit: limit,
            ScanIndexForward: !descending,
            ConsistentRead: !mayLag,
          }),
        )
        .catch(rethrow);
      return { items: (answer.Items ?? []).map(toItem), next: answer.LastEvaluatedKey?.sk?.S };
    },

    async put(item: Item, condition: Condition): Promise<boolean> {
      const Item = marshall(item, { removeUndefinedValues: true });
      const command = new PutItemCommand({ TableName, Item, ...expression(condition) });
      return (await ifConditionHolds(client.send(command))) !== undefined;
    },

    async delete(key: Key, condition?: Condition): Promise<boolean> {
      const command = new DeleteItemCommand({ TableName, Key: marshall(key), ...expression(condition) });
      return (await ifConditionHolds(client.send(command))) !== undefined;
    },

    async add(key: Key, attribute: string, amount: number, range: Range): Promise<number | undefined> {
      const command = new UpdateItemCommand({
        TableName,
        Key: marshall(key),
        UpdateExpression: "ADD #a :amount",
        ConditionExpression: "#a > :above AND #a <= :atMost",
        ExpressionAttributeNames: { "#a": attribute },
        ExpressionAttributeValues: marshall({ ":amount": amount, ":above": range.above, ":atMost": range.atMost }),
        ReturnValues: "UPDATED_NEW",
      });
      const answer = await ifConditionHolds(client.send(command));
      return answer && Number(answer.Attributes?.[attribute]?.N);
    },
  };
}

function toItem(attributes: Attributes): Item {
  return unmarshall(attributes) as Item;
}

function expression(condition: Condition | undefined): Expression {
  if (!condition) return {};
  if (condition.is === "absent") return { ConditionExpression: "attribute_not_exists(pk)" };
  return {
    ConditionExpression: condition.is === "equal" ? "#a = :v" : "attribute_not_exists(pk) OR #a <= :v",
    ExpressionAttributeNames: { "#a": condition.attribute },
    ExpressionAttributeValues: marshall({ ":v": condition.value }),
  };
}

async function ifConditionHolds<T>(write: Promise<T>): Promise<T | undefined> {
  try {
    return await write;
  } catch (error) {
    if (error instanceof Error && error.name === "ConditionalCheckFailedException") return undefined;
    return rethrow(error);
  }
}

/** DynamoDB throttles with a 400. Under its own name, that would pass for EC2 refusing a spec for good. */
function rethrow(error: unknown): never {
  throw new TableError(describeError(error), { cause: error });
}
