import { GetAccountSettingsCommand, type LambdaClient } from "@aws-sdk/client-lambda";
import { messageOf } from "../../client/errors.ts";
import { type Check, failed, ok, warning } from "./check.ts";

const CHECK = "Lambda concurrency";
/** Below this, the API and the workflow's steps wait for each other when many fleets change at once. */
const COMFORTABLE = 100;
const RAISE =
  "aws service-quotas request-service-quota-increase --service-code lambda --quota-code L-B99A9384 --desired-value 1000";

/** The stack's functions reserve nothing, so they share what others have not reserved. */
function judge(limit: number, unreserved: number, region: string): Check {
  const found = `${limit} at once${unreserved < limit ? `, of which ${unreserved} are unreserved` : ""}`;
  if (unreserved >= COMFORTABLE) return ok(CHECK, found);
  const advice = `Raise it with \`${RAISE} --region ${region}\`.`;
  return unreserved === 0
    ? failed(CHECK, `${found}, so no function can run. ${advice}`)
    : warning(CHECK, `${found}, so work on many fleets will be slow. ${advice}`);
}

export async function concurrencyCheck(lambda: LambdaClient, region: string): Promise<Check> {
  try {
    const { AccountLimit } = await lambda.send(new GetAccountSettingsCommand({}));
    const limit = AccountLimit?.ConcurrentExecutions;
    if (limit === undefined) return warning(CHECK, "Lambda did not say what the limit is.");
    return judge(limit, AccountLimit?.UnreservedConcurrentExecutions ?? limit, region);
  } catch (error) {
    return warning(CHECK, `It could not be checked, which needs lambda:GetAccountSettings: ${messageOf(error)}`);
  }
}
