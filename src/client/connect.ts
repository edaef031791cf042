import type { AskMfaCode, Credentials } from "./aws-account.ts";
import { httpTransport, isLoopback, parseEndpoint } from "./http.ts";
import type { Transport } from "./transport.ts";

export interface ConnectOptions {
  /** Default: `SPOTKEEPER_ENDPOINT`, else the deployed stack's API. */
  endpoint?: string;
  /** Default: `AWS_REGION`, `AWS_DEFAULT_REGION` or the profile's region. */
  region?: string;
  /** Default: the usual AWS credential chain. */
  credentials?: Credentials;
  /** For a profile with `mfa_serial`. Without it, such a profile is an error. */
  askMfaCode?: AskMfaCode;
}

async function discover(options: ConnectOptions): Promise<Transport> {
  const { chainCredentials, resolveRegion } = await import("./aws-account.ts");
  const region = await resolveRegion(options.region);
  const credentials = options.credentials ?? chainCredentials(options.askMfaCode);
  const { findStack } = await import("./discovery.ts");
  const { apiUrl } = await findStack(region, credentials);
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
