// Answers that the simulator never gives.
import { BatchGetItemCommand, DynamoDBClient, PutItemCommand } from "@aws-sdk/client-dynamodb";
import { CancelSpotFleetRequestsCommand, DescribeSpotFleetRequestsCommand, EC2Client } from "@aws-sdk/client-ec2";
import { mockClient } from "aws-sdk-client-mock";
import { expect, test } from "vitest";
import { meaningOf } from "../../src/aws/errors.ts";
import { dynamoTable } from "../../src/aws/table.ts";
import { cancelSpotFleet } from "../../src/backends/spot-fleet/cancel.ts";
import { spotFleetReader } from "../../src/backends/spot-fleet/read.ts";

const refusal = (name: string, message = "", httpStatusCode = 400) =>
  Object.assign(new Error(message), { name, $metadata: { httpStatusCode } });
const described = (id: string) => ({ SpotFleetRequestId: id, SpotFleetRequestState: "active" as const });

test.each([
  [refusal("InvalidSpotFleetRequestConfig", "Parameter: SpotFleetRequestConfig.IamFleetRole is invalid."), "role"],
  [refusal("InvalidParameterValue", "Value (x) is invalid. Invalid IAM Instance Profile name"), "role"],
  [refusal("InvalidSpotFleetRequestConfig", "The key pair 'controller-miami' does not exist."), "refused"],
  [refusal("FleetNotInModifiableState", "Fleet Request: sfr-1 is not a modifiable fleet request type."), "refused"],
  [refusal("FleetNotInModifiableState", "The fleet is modifying."), "busy"],
  [refusal("RequestLimitExceeded", "", 503), "throttled"],
  [refusal("InternalError", "", 500), "unknown"],
  [refusal("Error", "A proxy's error page", 403), "unknown"],
  [new Error("socket hang up"), "unknown"],
])("%s means %s", (error, meaning) => {
  expect(meaningOf(error)).toBe(meaning);
});

test("DynamoDB's throttling is not taken for a refusal by EC2", async () => {
  const client = new DynamoDBClient({});
  mockClient(client).on(PutItemCommand).rejects(refusal("ThrottlingException"));
  const error = await dynamoTable(client, "t")
    .put({ pk: "a", sk: "b" }, { is: "absent" })
    .catch((thrown) => thrown);
  expect([error.name, meaningOf(error)]).toEqual(["TableError", "unknown"]);
});

test("a batch read asks again for the keys that DynamoDB left out", async () => {
  const client = new DynamoDBClient({});
  const key = (sk: string) => ({ pk: { S: "a" }, sk: { S: sk } });
  mockClient(client)
    .on(BatchGetItemCommand)
    .resolvesOnce({ Responses: { t: [key("1")] }, UnprocessedKeys: { t: { Keys: [key("2")] } } })
    .resolvesOnce({ Responses: { t: [key("2")] } });
  const keys = [
    { pk: "a", sk: "1" },
    { pk: "a", sk: "2" },
  ];
  expect(await dynamoTable(client, "t").getMany(keys)).toEqual(keys);
});

test("a listing that fails on a later page gives no partial answer", async () => {
  const ec2 = new EC2Client({});
  mockClient(ec2)
    .on(DescribeSpotFleetRequestsCommand)
    .resolvesOnce({ SpotFleetRequestConfigs: [described("sfr-1")], NextToken: "more" })
    .rejects(refusal("InternalError", "", 500));
  await expect(spotFleetReader(ec2).list()).rejects.toMatchObject({ name: "InternalError" });
});

test("an unknown id that EC2 does not name hides none of the others", async () => {
  const ec2 = new EC2Client({});
  mockClient(ec2)
    .on(DescribeSpotFleetRequestsCommand)
    .rejectsOnce(refusal("InvalidSpotFleetRequestId.NotFound"))
    .resolves({ SpotFleetRequestConfigs: [described("sfr-1"), described("sfr-3")] });
  expect(await spotFleetReader(ec2).describe(["sfr-1", "sfr-2"])).toMatchObject([{ id: "sfr-1" }]);
});

test("a cancel reply that does not mention the fleet is a failure", async () => {
  const ec2 = new EC2Client({});
  mockClient(ec2).on(CancelSpotFleetRequestsCommand).resolves({});
  expect(await cancelSpotFleet(ec2, "sfr-1", true)).toMatchObject({ is: "refused", meaning: "unavailable" });
});
