import { defaultProvider } from "@aws-sdk/credential-provider-node";
import { loadConfig, NODE_REGION_CONFIG_FILE_OPTIONS, NODE_REGION_CONFIG_OPTIONS } from "@smithy/core/config";
import { messageOf, SetupError } from "./errors.ts";

export const OR_RUN_LOCALLY =
  "To work without AWS, start `spotkeeper local` and set SPOTKEEPER_ENDPOINT=http://127.0.0.1:4590.";

export type Credentials = () => Promise<{ accessKeyId: string; secretAccessKey: string; sessionToken?: string }>;

/** The usual chain: environment, profile, SSO, web identity, container or instance role. It refreshes by itself. */
export function chainCredentials(): Credentials {
  const provider = defaultProvider();
  return async () => {
    try {
      return await provider();
    } catch (cause) {
      throw new SetupError(
        "credentials",
        `No AWS credentials were found (${messageOf(cause)}). Set AWS_PROFILE, or run \`aws sso login\` or \`aws configure\`. ${OR_RUN_LOCALLY}`,
        { cause },
      );
    }
  };
}

/** The region in an API Gateway host name. No other can work there. */
export function regionIn(endpoint: URL): string | undefined {
  return /\.execute-api\.([a-z0-9-]+)\./.exec(endpoint.hostname)?.[1];
}

export async function resolveRegion(given?: string): Promise<string> {
  const region =
    given ||
    process.env.AWS_REGION ||
    process.env.AWS_DEFAULT_REGION ||
    (await loadConfig({ ...NODE_REGION_CONFIG_OPTIONS, default: "" }, NODE_REGION_CONFIG_FILE_OPTIONS)());
  if (region) return region;
  throw new SetupError(
    "region",
    `No AWS region is set. Set AWS_REGION, or give your AWS profile a region. ${OR_RUN_LOCALLY}`,
  );
}
