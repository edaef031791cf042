import { type AwsChoice, chainCredentials, resolveRegion, sdkSettings } from "../client/aws-account.ts";
import { ProxyAwareHandler } from "../client/sdk-handler.ts";
import type { Connection } from "../runtime/runtime.ts";

interface Signable {
  headers: Record<string, string>;
}

/** Signing is much of the cost of a call, and calls are most of a busy stack's work. */
interface QuickConnection extends Connection {
  signer: { sign(request: Signable): Promise<Signable> };
}

/** The access key names the calling function, which is how the table's server tells them apart. */
export function signedConnection(endpoint: string | undefined, region: string, functionName: string): Connection {
  return { endpoint, region, credentials: { accessKeyId: functionName, secretAccessKey: "local" } };
}

/** For the stack's own servers, which want a signature's form but never check it. */
export function internalConnection(endpoint: string, region: string, functionName: string): QuickConnection {
  const authorization = `AWS4-HMAC-SHA256 Credential=${functionName}/local, SignedHeaders=host, Signature=unsigned`;
  return {
    ...signedConnection(endpoint, region, functionName),
    signer: {
      sign: async (request) => {
        Object.assign(request.headers, { authorization, "x-amz-date": "19700101T000000Z" });
        return request;
      },
    },
  };
}

interface AccountConnection {
  connection: Connection;
  /** Tells the functions where they act. */
  env: { AWS_REGION: string; ACCOUNT_ID: string };
}

/** The user's own credentials and proxy. They are resolved at once, so that an MFA code is asked for at the start. */
export async function accountConnection(endpoint: string | undefined, choice: AwsChoice): Promise<AccountConnection> {
  const region = await resolveRegion(choice.region, choice.profile);
  const settings = sdkSettings(region, chainCredentials(choice.askMfaCode, choice.profile), choice.profile);
  await settings.credentials();
  const requestHandler = new ProxyAwareHandler({ requestTimeout: 20_000, throwOnRequestTimeout: true });
  const connection = { ...settings, endpoint, requestHandler };
  const { GetCallerIdentityCommand, STSClient } = await import("@aws-sdk/client-sts");
  // An --ec2-endpoint may have no STS. Plans then say that the account is unknown, and its guard refuses.
  const caller = await new STSClient(connection).send(new GetCallerIdentityCommand({})).catch(() => undefined);
  return { connection, env: { AWS_REGION: region, ACCOUNT_ID: caller?.Account ?? "" } };
}
