// What an error of EC2's means for the call that met it.

import type { Answer, RefusalMeaning } from "../model/backend.ts";
import type { Reason } from "../model/reason.ts";
import { outlookOf } from "./causes.ts";

/** `unknown` is no clear answer, so the call may have taken effect. */
type Meaning = RefusalMeaning | "unknown";

const BY_CODE: ReadonlyMap<string, Meaning> = new Map<string, Meaning>([
  ["RequestLimitExceeded", "throttled"],
  ["Throttling", "throttled"],
  ["ThrottlingException", "throttled"],
  ["IdempotentParameterMismatch", "token-mismatch"],
  ["ConcurrentTagAccess", "busy"],
  ["IncorrectInstanceState", "busy"],
  ["RequestExpired", "unknown"],
]);

const CONFIG_CODES = ["InvalidSpotFleetRequestConfig", "InvalidParameterValue"];
// Whole words, so that a refusal that quotes a name such as `controller` or `miami` is not taken for a role.
const ABOUT_A_ROLE =
  /IamFleetRole|\bfleet role\b|\bIAM (instance profile|roles?)\b|\biamInstanceProfile\b|\brole\b.*\b(permissions?|authorized|assumed?)\b/i;

export function meaningOf(error: unknown): Meaning {
  if (!(error instanceof Error)) return "unknown";
  const known = BY_CODE.get(error.name);
  if (known) return known;
  if (CONFIG_CODES.includes(error.name) && ABOUT_A_ROLE.test(error.message)) return "role";
  if (error.name === "FleetNotInModifiableState") return /not a modifiable/i.test(error.message) ? "refused" : "busy";
  if (error.name.endsWith(".NotFound")) return "not-found";
  const passes = (message: string): boolean =>
    ["shortage", "hiccup"].includes(outlookOf({ reason: error.name, message }));
  if (passes("")) return "unavailable";
  const { $metadata, $response } = error as { $metadata?: { httpStatusCode?: number }; $response?: unknown };
  const status = $metadata?.httpStatusCode ?? 0;
  // A 4xx that names no code came from something between us and EC2.
  const hasCode = error.name !== "Error" && (error.name !== "Unknown" || !$response);
  if (status === 429) return "throttled";
  if (status < 400 || status >= 500 || !hasCode) return "unknown";
  return passes(error.message) ? "unavailable" : "refused";
}

export function isMalformedId(error: unknown): boolean {
  return error instanceof Error && error.name.endsWith(".Malformed");
}

export function isUnknownTemplate(error: unknown): boolean {
  return error instanceof Error && /^InvalidLaunchTemplate(Id|Name)\.(\w*NotFound|Malformed)/.test(error.name);
}

/** What one fleet's entry in a cancel reply means. */
export function cancelMeaning(code: string | undefined): RefusalMeaning {
  if (code === "fleetRequestIdDoesNotExist") return "not-found";
  return code === "fleetRequestNotInCancellableState" ? "busy" : "unavailable";
}

const MAX_MESSAGE_LENGTH = 1_000;

/** EC2 may quote what it was sent. Long runs of base64 are cut, so that user data stays out of logs and history. */
export function safeText(message: string, secrets: readonly string[] = []): string {
  const hidden = secrets.reduce(
    (text, secret) => (secret.length < 8 ? text : text.replaceAll(secret, "[user data]")),
    message,
  );
  return hidden.replace(/[A-Za-z0-9+/]{120,}={0,2}/g, "[user data]").slice(0, MAX_MESSAGE_LENGTH);
}

export function wordsOf(error: unknown, secrets: readonly string[] = []): Reason {
  if (!(error instanceof Error)) return { reason: "Error", message: safeText(String(error), secrets) };
  return { reason: error.name, message: safeText(error.message, secrets) };
}

/** What became of a write. `secrets` are cut from whatever EC2 says about it. */
export async function answerTo<T>(write: Promise<T>, secrets: readonly string[] = []): Promise<Answer<T>> {
  try {
    return { is: "done", value: await write };
  } catch (error) {
    const [meaning, cause] = [meaningOf(error), wordsOf(error, secrets)];
    return meaning === "unknown" ? { is: "unknown", cause } : { is: "refused", meaning, cause };
  }
}
