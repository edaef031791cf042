import { Sha256 } from "@smithy/core/checksum";
import { SignatureV4 } from "@smithy/signature-v4";
import { type AwsChoice, type Credentials, chainCredentials, regionIn, resolveRegion } from "./aws-account.ts";
import type { Signer } from "./http.ts";

/** Signs for API Gateway. */
export async function createSigner(
  base: URL,
  options: AwsChoice & { credentials?: Credentials } = {},
): Promise<Signer> {
  const region = await resolveRegion(regionIn(base) ?? options.region, options.profile);
  const credentials = options.credentials ?? chainCredentials(options.askMfaCode, options.profile);
  const signer = new SignatureV4({ service: "execute-api", region, credentials, sha256: Sha256 });

  return async (url, request) => {
    const signed = await signer.sign({
      method: request.method,
      protocol: url.protocol,
      hostname: url.hostname,
      path: url.pathname,
      query: Object.fromEntries(url.searchParams),
      headers: { ...request.headers, host: url.host },
      body: request.body,
    });
    return signed.headers;
  };
}
