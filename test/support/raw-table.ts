import { DeleteItemCommand, GetItemCommand, PutItemCommand, paginateScan } from "@aws-sdk/client-dynamodb";
import { marshall, unmarshall } from "@aws-sdk/util-dynamodb";
import type { SimulatedStack } from "../../src/local/index.ts";
import type { Item, Key } from "../../src/runtime/table.ts";

/** The table as it is stored, behind the handlers' backs. */
export function rawTable({ table: { client, url, reidentify }, cloud }: SimulatedStack) {
  const { TableName } = cloud.manifest.table;
  return {
    url,
    client,
    name: TableName,
    reidentify,
    async items() {
      const items: Item[] = [];
      for await (const page of paginateScan({ client }, { TableName })) {
        items.push(...(page.Items ?? []).map((item) => unmarshall(item) as Item));
      }
      return items;
    },
    async get({ pk, sk }: Key) {
      const { Item: item } = await client.send(new GetItemCommand({ TableName, Key: marshall({ pk, sk }) }));
      return item && (unmarshall(item) as Item);
    },
    async put(item: Item) {
      await client.send(new PutItemCommand({ TableName, Item: marshall(item, { removeUndefinedValues: true }) }));
    },
    async delete({ pk, sk }: Key) {
      await client.send(new DeleteItemCommand({ TableName, Key: marshall({ pk, sk }) }));
    },
  };
}
