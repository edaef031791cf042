import { defaultProvider } from "@aws-sdk/credential-provider-node";
import {
  loadConfig,
  NODE_REGION_CONFIG_FILE_OPTIONS,
  NODE_REGION_CONFIG_OPTIONS,
  parseKnownFiles,
} from "@smithy/core/config";
import { messageOf, SetupError } from "./errors.ts";
import { ProxyAwareHandler } from "./sdk-handler.ts";

export const OR_RUN_LOCALLY =
  "To work without AWS, start `spotkeeper local` and set SPOTKEEPER_ENDPOINT=http://127.0.0.1:4590.";

export interface Keys {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

export type Credentials = () => Promise<Keys>;
/** Takes the ARN or serial number of a profile's MFA device, and returns its current code. */
export type AskMfaCode = (device: string) => Promise<string>;

/** What a user may choose in place of the environment's settings. */
export interface AwsChoice {
  /** Default: `AWS_REGION`, `AWS_DEFAULT_REGION` or the profile's region. */
  region?: string;
  /** Default: `AWS_PROFILE`. It wins over keys in the environment. */
  profile?: string;
  /** For a profile with `mfa_serial`. Without it, such a profile is an error. */
  askMfaCode?: AskMfaCode;
}

/** The SDK passes over a profile that it cannot find, and would go on to the machine's own role. */
async function requireProfile(profile: string | undefined): Promise<void> {
  if (profile === undefined || Object.hasOwn(await parseKnownFiles({}), profile)) return;
  throw new SetupError(
    "credentials",
    `There is no AWS profile "${profile}". \`aws configure list-profiles\` names them.`,
  );
}

/** The SDK does not know `AWS_DEFAULT_PROFILE`. As for the AWS CLI, keys in the environment come before it. */
function chosenProfile(env: NodeJS.ProcessEnv = process.env): string | undefined {
  const hasKeys = env.AWS_ACCESS_KEY_ID && env.AWS_SECRET_ACCESS_KEY;
  return env.AWS_PROFILE || (!hasKeys && env.AWS_DEFAULT_PROFILE) || undefined;
}

async function cannotAsk(device: string): Promise<never> {
  throw new SetupError(
    "credentials",
    `The AWS profile needs an MFA code for ${device}, and there is no terminal to ask on. Run this on one, or first run \`eval "$(aws configure export-credentials --format env)"\` there and unset AWS_PROFILE.`,
  );
}

/** The usual chain: environment, profile, SSO, web identity, container or instance role. It refreshes by itself. */
export function chainCredentials(askMfaCode: AskMfaCode = cannotAsk, profile?: string): Credentials {
  let codeGiven = false;
  let refusal: SetupError | undefined;
  const provider = defaultProvider({
    profile: profile ?? chosenProfile(),
    // For the chain's own calls to STS and SSO.
    clientConfig: { requestHandler: new ProxyAwareHandler() },
    mfaCodeProvider: async (device) => {
      const code = await askMfaCode(device);
      codeGiven = true;
      return code;
    },
  });
  return async () => {
    // A code works once, so trying again would only hide why it failed.
    if (refusal) throw refusal;
    await requireProfile(profile);
    try {
      return await provider();
    } catch (cause) {
      if (cause instanceof SetupError) throw cause;
      if (codeGiven) {
        const message = `The profile's role could not be assumed with that MFA code (${messageOf(cause)}). Run the command again with the next code.`;
        refusal = new SetupError("credentials", message, { cause });
        throw refusal;
      }
      throw new SetupError(
        "credentials",
        `No AWS credentials were found (${messageOf(cause)}). Set AWS_PROFILE, or run \`aws sso login\` or \`aws configure\`. ${OR_RUN_LOCALLY}`,
        { cause },
      );
    }
  };
}

export interface SdkSettings {
  region: string;
  credentials: Credentials;
  profile: string | undefined;
  requestHandler: ProxyAwareHandler;
}

/** For every SDK client that reaches AWS from the user's machine. */
export function sdkSettings(region: string, credentials: Credentials, profile?: string): SdkSettings {
  return { region, credentials, profile: profile ?? chosenProfile(), requestHandler: new ProxyAwareHandler() };
}

/** The region in an API Gateway host name. No other can work there. */
export function regionIn(endpoint: URL): string | undefined {
  return /\.execute-api\.([a-z0-9-]+)\./.exec(endpoint.hostname)?.[1];
}

export async function resolveRegion(given?: string, profile?: string): Promise<string> {
  await requireProfile(profile);
  const files = { ...NODE_REGION_CONFIG_FILE_OPTIONS, profile: profile ?? chosenProfile() };
  const region =
    given ||
    process.env.AWS_REGION ||
    process.env.AWS_DEFAULT_REGION ||
    (await loadConfig({ ...NODE_REGION_CONFIG_OPTIONS, default: "" }, files)());
  if (region) return region;
  throw new SetupError(
    "region",
    `No AWS region is set. Set AWS_REGION, pass --region, or give your AWS profile a region. ${OR_RUN_LOCALLY}`,
  );
}
