import type { IncomingMessage } from "node:http";
import { isLocalRequest } from "../lib/loopback.ts";
import { DASHBOARD_HEADER } from "./protocol.ts";
import { Refusal } from "./reply.ts";

export const SECURITY_HEADERS: Readonly<Record<string, string>> = {
  "content-security-policy": [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "connect-src 'self'",
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join("; "),
  "x-frame-options": "DENY",
  "x-content-type-options": "nosniff",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "same-origin",
  "cache-control": "no-store",
};

/** The server acts with the operator's credentials, so it answers its own page alone. */
export function refuseOtherSites({ headers }: IncomingMessage, wants: "file" | "data"): void {
  const site = headers["sec-fetch-site"];
  const ownPage = site === undefined || site === "same-origin";
  // A link in a runbook may open the page: opening it changes nothing.
  const opensPage = wants === "file" && (site === "none" || headers["sec-fetch-dest"] === "document");
  if (!isLocalRequest(headers) || !(ownPage || opensPage)) {
    throw new Refusal(403, "The dashboard answers only its own page. Open the address that `spotkeeper ui` printed.");
  }
  if (wants === "data" && headers[DASHBOARD_HEADER] === undefined) {
    throw new Refusal(403, `The request lacks the ${DASHBOARD_HEADER} header. Scripts should call the API itself.`);
  }
}
