import type { AwsChoice, Credentials } from "./aws-account.ts";
import { httpTransport, isLoopback, parseEndpoint } from "./http.ts";
import type { Transport } from "./transport.ts";

export interface ConnectOptions extends AwsChoice {
  /** Default: `SPOTKEEPER_ENDPOINT`, else the deployed stack's API. */
  endpoint?: string;
  /** Default: the usual AWS credential chain. */
  credentials?: Credentials;
}

async function discover(options: ConnectOptions): Promise<Transport> {
  const { chainCredentials, resolveRegion } = await import("./aws-account.ts");
  const region = await resolveRegion(options.region, options.profile);
  const credentials = options.credentials ?? chainCredentials(options.askMfaCode, options.profile);
  const { findStack } = await import("./discovery.ts");
  const { apiUrl } = await findStack(region, credentials, options.profile);
  return connect({ endpoint: apiUrl, region, credentials });
}

/** A transport to the API: unsigned on loopback, signed anywhere else. The AWS SDK loads only when it is needed. */
export async function connect(options: ConnectOptions = {}): Promise<Transport> {
  // An empty `endpoint` is refused rather than skipped: an unset shell variable must not select the real stack.
  const endpoint = options.endpoint ?? (process.env.SPOTKEEPER_ENDPOINT || undefined);
  if (endpoint === undefined) return discover(options);

  const base = parseEndpoint(endpoint);
  if (isLoopback(base)) return httpTransport(base);
  const { createSigner } = await import("./signing.ts");
  return httpTransport(base, { sign: await createSigner(base, options) });
}

/** Connects at the first request, and again at the next one if that failed. */
export function connectLazily(options: ConnectOptions): Transport {
  let connecting: Promise<Transport> | undefined;
  return async (request) => {
    connecting ??= connect(options).catch((error: unknown) => {
      connecting = undefined;
      throw error;
    });
    return (await connecting)(request);
  };
}
