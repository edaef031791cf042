import { CloudFormationClient, DescribeStacksCommand } from "@aws-sdk/client-cloudformation";
import { DescribeTableCommand, DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { STACK_NAME } from "../client/discovery.ts";
import { DeployError } from "./errors.ts";
import type { Outputs } from "./settings.ts";

/** What a deployment reads from AWS, in one region. */
export interface Account {
  region: string;
  /** Empty when there is no stack, or none that has finished a deployment. */
  outputs(): Promise<Outputs>;
  hasTable(name: string): Promise<boolean>;
}

export async function connectAccount(chosenRegion: string | undefined): Promise<Account> {
  const cloudFormation = new CloudFormationClient({ region: chosenRegion });
  const region = await cloudFormation.config.region().catch((cause) => {
    throw new DeployError("No AWS region is set. Pass --region, or set AWS_REGION.", { cause });
  });
  const dynamoDb = new DynamoDBClient({ region });

  function unreadable(what: string, cause: Error): DeployError {
    const advice = "Check your AWS credentials, or use --dry-run to build the stack without an account.";
    return new DeployError(`Cannot look up ${what} in ${region}: ${cause.message || cause.name}. ${advice}`, { cause });
  }

  return {
    region,
    outputs: () =>
      cloudFormation.send(new DescribeStacksCommand({ StackName: STACK_NAME })).then(
        ({ Stacks }) => Object.fromEntries((Stacks?.[0]?.Outputs ?? []).map((one) => [one.OutputKey, one.OutputValue])),
        (error) => {
          if (error.name === "ValidationError" && /does not exist/.test(error.message)) return {};
          throw unreadable(`the stack "${STACK_NAME}"`, error);
        },
      ),
    hasTable: (TableName) =>
      dynamoDb.send(new DescribeTableCommand({ TableName })).then(
        () => true,
        (error) => {
          if (error.name === "ResourceNotFoundException") return false;
          throw unreadable(`the table "${TableName}"`, error);
        },
      ),
  };
}
