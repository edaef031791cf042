import type { Agent } from "node:http";
import { isIP } from "node:net";
import { getProxyForUrl } from "proxy-from-env";
import { SetupError } from "./errors.ts";
import { isLoopback } from "./loopback.ts";

/** `a.b.c`, `b.c` and `c`. */
function withParents(hostname: string): string[] {
  if (isIP(hostname)) return [hostname];
  return hostname.split(".").map((_, index, labels) => labels.slice(index).join("."));
}

/** The proxy that `HTTPS_PROXY` and `NO_PROXY` choose for an address. Loopback has none. */
export function proxyFor(url: URL): URL | undefined {
  if (isLoopback(url)) return undefined;
  // For the AWS CLI and curl, a domain in NO_PROXY covers its subdomains. The library wants a leading dot for that.
  const port = url.port && `:${url.port}`;
  const answers = withParents(url.hostname).map((host) => getProxyForUrl(`${url.protocol}//${host}${port}`));
  const [chosen] = answers;
  if (!chosen || answers.includes("")) return undefined;

  // The library takes `proxy:3128` for a proxy that speaks TLS, where other tools take it for plain HTTP.
  const bare = chosen.slice(`${url.protocol}//`.length);
  const written = [process.env.https_proxy, process.env.HTTPS_PROXY].includes(bare) ? `http://${bare}` : chosen;
  if (!URL.canParse(written) || !/^https?:$/.test(new URL(written).protocol)) {
    // The value may hold a password, so it is not shown.
    throw new SetupError(
      "endpoint",
      "The proxy must be an HTTP one. Set HTTPS_PROXY to a URL such as http://proxy:3128.",
    );
  }
  return new URL(written);
}

export async function tunnelThrough(proxy: URL): Promise<Agent> {
  const { HttpsProxyAgent } = await import("https-proxy-agent");
  return new HttpsProxyAgent(proxy, { keepAlive: true });
}
