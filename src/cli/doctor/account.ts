import { EC2Client } from "@aws-sdk/client-ec2";
import { IAMClient } from "@aws-sdk/client-iam";
import { KMSClient } from "@aws-sdk/client-kms";
import { LambdaClient } from "@aws-sdk/client-lambda";
import { GetCallerIdentityCommand, STSClient } from "@aws-sdk/client-sts";
import {
  type AwsChoice,
  type Credentials,
  chainCredentials,
  regionIn,
  resolveRegion,
  sdkSettings,
} from "../../client/aws-account.ts";
import { Spotkeeper } from "../../client/client.ts";
import { type DeployedStack, findStack, STACK_NAME } from "../../client/discovery.ts";
import { messageOf } from "../../client/errors.ts";
import type { SpecDocument } from "../../files/documents.ts";
import { apiChecks } from "./api.ts";
import { attempt, type Check, failed, ok, skipped, warning } from "./check.ts";
import { concurrencyCheck } from "./concurrency.ts";
import { keyChecks } from "./keys.ts";
import { roleChecks } from "./roles.ts";

async function callerOf(region: string | undefined, credentials: Credentials, profile?: string): Promise<string> {
  await credentials();
  if (region === undefined) return "found; they cannot be tried without a region";
  try {
    return (
      (await new STSClient(sdkSettings(region, credentials, profile)).send(new GetCallerIdentityCommand({}))).Arn ??
      "accepted"
    );
  } catch (cause) {
    throw new Error(`AWS did not accept them (${messageOf(cause)}). Renew them, or set AWS_PROFILE.`, { cause });
  }
}

function stackChecks({ status }: DeployedStack, passRoles: readonly string[] | undefined): Check[] {
  const state = /^(CREATE|UPDATE|IMPORT)_COMPLETE$/.test(status)
    ? []
    : [warning("last deployment", `The stack is ${status}. Its events in CloudFormation say why.`)];
  if (passRoles?.length) return [...state, ok("PassRoles", passRoles.join(", "))];
  return [
    ...state,
    failed("PassRoles", "The stack lists no role that it may pass to EC2. Deploy again with --pass-role."),
  ];
}

/** Goes on past a failure wherever the later checks do not depend on it. */
export async function accountChecks(
  endpoint: URL | undefined,
  documents: readonly SpecDocument[],
  { region: chosen, profile, askMfaCode }: AwsChoice = {},
): Promise<Check[]> {
  const checks: Check[] = [];
  const credentials = chainCredentials(askMfaCode, profile);
  const region = await attempt(
    checks,
    "region",
    () => resolveRegion((endpoint && regionIn(endpoint)) ?? chosen, profile),
    String,
  );
  const caller = await attempt(checks, "credentials", () => callerOf(region, credentials, profile), String);
  if (!region || !caller) return [...checks, skipped("stack, API and roles", "they need a region and credentials")];

  const find = (): Promise<DeployedStack> => findStack(region, credentials, profile);
  const stack = await attempt(checks, "stack", find, ({ status }) => `${STACK_NAME} is ${status}`);
  const passRoles = stack?.outputs.PassRoles?.split(/[\s,]+/).filter((arn) => arn !== "" && arn !== "none");
  if (stack) checks.push(...stackChecks(stack, passRoles));

  const scanMinutes = Number.parseInt(stack?.outputs.ScanInterval ?? "", 10) || undefined;
  const url = endpoint?.href ?? stack?.apiUrl;
  if (url) checks.push(...(await apiChecks(new Spotkeeper({ endpoint: url, region, credentials }), url, scanMinutes)));
  else checks.push(skipped("API", "it needs the stack"));

  const settings = sdkSettings(region, credentials, profile);
  const lookups = { ec2: new EC2Client(settings), kms: new KMSClient(settings), region, callerArn: caller };
  const rest = await Promise.all([
    concurrencyCheck(new LambdaClient(settings), region),
    roleChecks(new IAMClient(settings), documents, passRoles),
    keyChecks(lookups, documents),
  ]);
  return [...checks, ...rest.flat()];
}
