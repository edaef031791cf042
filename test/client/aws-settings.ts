import { devNull } from "node:os";
import { vi } from "vitest";

/** Hides the developer's own profile, role, endpoint and proxy, which would otherwise be used. */
export function isolateAwsSettings() {
  for (const name of Object.keys(process.env)) {
    if (
      /^(\w+_)?proxy$/i.test(name) ||
      /^(SPOTKEEPER_|AWS_(PROFILE|DEFAULT_|CONTAINER_|WEB_IDENTITY_|ROLE_|SESSION_|ENDPOINT_URL_))/.test(name)
    )
      vi.stubEnv(name, undefined);
  }
  vi.stubEnv("AWS_CONFIG_FILE", devNull);
  vi.stubEnv("AWS_SHARED_CREDENTIALS_FILE", devNull);
}
