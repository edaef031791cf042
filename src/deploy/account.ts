import { CloudFormationClient, DescribeStacksCommand } from "@aws-sdk/client-cloudformation";
import { DescribeTableCommand, DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { IAMClient } from "@aws-sdk/client-iam";
import { GetCallerIdentityCommand, STSClient } from "@aws-sdk/client-sts";
import { getEndpointFromInstructions } from "@smithy/core/endpoints";
import { type AskMfaCode, chainCredentials, resolveRegion, sdkSettings } from "../client/aws-account.ts";
import { STACK_NAME } from "../client/discovery.ts";
import { messageOf, SetupError } from "../client/errors.ts";
import { proxyFor } from "../client/proxy.ts";
import type { Access } from "./environment.ts";
import { DeployError } from "./errors.ts";
import type { Outputs } from "./settings.ts";
import { ensureSpotRoles } from "./spot-roles.ts";

/** What a deployment reads from AWS, in one region. */
export interface Account {
  region: string;
  /** Empty when there is no stack, or none that has finished a deployment. */
  outputs(): Promise<Outputs>;
  hasTable(name: string): Promise<boolean>;
}

export interface Target {
  region: string;
  /** The account's twelve digits. */
  id: string;
  /** The ARN of whoever deploys. */
  caller: string;
}

export interface ConnectedAccount extends Account, Target {
  access: Access;
  /** Returns notes for the operator. */
  ensureSpotRoles(): Promise<string[]>;
}

export async function connectAccount(
  chosenRegion: string | undefined,
  askMfaCode?: AskMfaCode,
  profile?: string,
): Promise<ConnectedAccount> {
  const region = await resolveRegion(chosenRegion, profile).catch((cause) => {
    if (cause instanceof SetupError && cause.missing === "credentials") throw new DeployError(cause.message, { cause });
    throw new DeployError("No AWS region is set. Pass --region, or set AWS_REGION.", { cause });
  });
  // Resolved once, so that what is read, what is printed and what is deployed cannot be in different accounts.
  const keys = await chainCredentials(askMfaCode, profile)().catch((cause) => {
    throw new DeployError(`${messageOf(cause)} --dry-run builds the stack without an account.`, { cause });
  });
  const settings = sdkSettings(region, async () => keys, profile);
  const cloudFormation = new CloudFormationClient(settings);
  const dynamoDb = new DynamoDBClient(settings);

  function unreadable(what: string, cause: Error): DeployError {
    const advice = "Check your AWS credentials, or use --dry-run to build the stack without an account.";
    return new DeployError(`Cannot look up ${what} in ${region}: ${cause.message || cause.name}. ${advice}`, { cause });
  }

  const caller = await new STSClient(settings).send(new GetCallerIdentityCommand({})).catch((error) => {
    throw unreadable("the account", error);
  });
  // The Serverless Framework takes one proxy for every service, so CloudFormation's stands for them all.
  const { url } = await getEndpointFromInstructions({}, DescribeStacksCommand, { ...cloudFormation.config });

  return {
    region,
    id: caller.Account ?? "unknown",
    caller: caller.Arn ?? "unknown",
    access: { keys, profile: settings.profile, proxy: proxyFor(url) },
    ensureSpotRoles: () => ensureSpotRoles(new IAMClient(settings)),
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
