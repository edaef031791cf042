import { CloudFormationClient, DescribeStacksCommand, type Stack } from "@aws-sdk/client-cloudformation";
import { type Credentials, OR_RUN_LOCALLY, sdkSettings } from "./aws-account.ts";
import { messageOf, SetupError } from "./errors.ts";

export const STACK_NAME = "spotkeeper";

export interface DeployedStack {
  status: string;
  apiUrl: string;
  outputs: Record<string, string | undefined>;
}

async function describeStack(region: string, credentials: Credentials, profile?: string): Promise<Stack | undefined> {
  const cloudFormation = new CloudFormationClient(sdkSettings(region, credentials, profile));
  try {
    return (await cloudFormation.send(new DescribeStacksCommand({ StackName: STACK_NAME }))).Stacks?.[0];
  } catch (cause) {
    if (cause instanceof SetupError) throw cause;
    if (/does not exist/.test(messageOf(cause))) return undefined;
    throw new SetupError(
      "stack",
      `The stack "${STACK_NAME}" in ${region} could not be looked up (${messageOf(cause)}). Check that your credentials are current and allow cloudformation:DescribeStacks, or set SPOTKEEPER_ENDPOINT to the API's URL.`,
      { cause },
    );
  } finally {
    cloudFormation.destroy();
  }
}

export async function findStack(region: string, credentials: Credentials, profile?: string): Promise<DeployedStack> {
  const stack = await describeStack(region, credentials, profile);
  if (!stack) {
    throw new SetupError(
      "stack",
      `There is no stack "${STACK_NAME}" in ${region}. Run \`spotkeeper deploy\`, or set AWS_REGION to the region that has it. ${OR_RUN_LOCALLY}`,
    );
  }
  const status = stack.StackStatus ?? "UNKNOWN";
  const outputs = Object.fromEntries((stack.Outputs ?? []).map((output) => [output.OutputKey, output.OutputValue]));
  if (!outputs.ApiUrl) {
    throw new SetupError(
      "stack",
      `The stack "${STACK_NAME}" in ${region} is ${status} and has no ApiUrl output. Let its deployment finish, or run \`spotkeeper deploy\` again.`,
    );
  }
  return { status, apiUrl: outputs.ApiUrl, outputs };
}
