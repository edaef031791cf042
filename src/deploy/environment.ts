import type { Keys } from "../client/aws-account.ts";

/** How this process reaches the account. */
export interface Access {
  keys: Keys;
  profile: string | undefined;
  proxy: URL | undefined;
}

/** The Serverless Framework looks for keys under the name of `serverless.yml`'s stage before it looks at a profile. */
const KEY_PREFIXES = ["AWS_LIVE", "AWS"];
const CREDENTIAL_VARIABLE =
  /^AWS_(\w+_)?(PROFILE|ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|CREDENTIAL_EXPIRATION)$/i;
const PROXY_VARIABLE = /^((https?|all|no)_)?proxy$/i;

/**
 * The Serverless Framework's environment. It ranks profiles differently from the SDK, prefers `HTTP_PROXY` and ignores
 * `NO_PROXY`, so it is left no choice to make.
 */
export function environmentFor(inherited: NodeJS.ProcessEnv, access: Access | undefined): NodeJS.ProcessEnv {
  const kept = Object.entries(inherited).filter(
    ([name]) => !CREDENTIAL_VARIABLE.test(name) && !PROXY_VARIABLE.test(name),
  );
  const keys = KEY_PREFIXES.flatMap((prefix) => [
    [`${prefix}_ACCESS_KEY_ID`, access?.keys.accessKeyId],
    [`${prefix}_SECRET_ACCESS_KEY`, access?.keys.secretAccessKey],
    [`${prefix}_SESSION_TOKEN`, access?.keys.sessionToken],
  ]);
  return {
    ...Object.fromEntries([...kept, ...keys]),
    // For its other settings, such as an endpoint.
    AWS_PROFILE: access?.profile,
    HTTPS_PROXY: access?.proxy?.href,
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
  };
}
