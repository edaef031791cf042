import type { IncomingHttpHeaders } from "node:http";

const LOOPBACK_HOST = /^(localhost|127\.0\.0\.1|\[::1\])(:\d{1,5})?$/i;

/**
 * Whether a request to a loopback server was meant for it. Binding to 127.0.0.1 does not keep web pages out: they can
 * post across origins, or point their own domain at this machine. The first shows in `Origin`, the second in `Host`.
 * A page on another local port is another site too, so an `Origin` must be the server's own.
 */
export function isLocalRequest(headers: IncomingHttpHeaders): boolean {
  const { host, origin } = headers;
  if (host === undefined || !LOOPBACK_HOST.test(host)) return false;
  return origin === undefined || origin.toLowerCase() === `http://${host.toLowerCase()}`;
}
