import { NodeHttpHandler, type NodeHttpHandlerOptions } from "@smithy/node-http-handler";
import { proxyFor, tunnelThrough } from "./proxy.ts";

type Handle = NodeHttpHandler["handle"];

/** The SDK ignores the proxy variables. This chooses for each request, since one handler may serve several hosts. */
export class ProxyAwareHandler extends NodeHttpHandler {
  readonly #tunnels = new Map<string, NodeHttpHandler>();
  readonly #options: NodeHttpHandlerOptions;

  constructor(options: NodeHttpHandlerOptions = {}) {
    super(options);
    this.#options = options;
  }

  override async handle(...[request, options]: Parameters<Handle>): ReturnType<Handle> {
    const port = request.port ? `:${request.port}` : "";
    const proxy = proxyFor(new URL(`${request.protocol}//${request.hostname}${port}`));
    if (!proxy) return super.handle(request, options);
    const tunnel =
      this.#tunnels.get(proxy.href) ??
      new NodeHttpHandler(async () => {
        const agent = await tunnelThrough(proxy);
        return { ...this.#options, httpAgent: agent, httpsAgent: agent };
      });
    this.#tunnels.set(proxy.href, tunnel);
    return tunnel.handle(request, options);
  }

  override destroy(): void {
    for (const tunnel of this.#tunnels.values()) tunnel.destroy();
    super.destroy();
  }
}
