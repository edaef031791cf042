import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export type Moment = "before" | "after";

interface Trap {
  action: string;
  /** A name or an id that the call carries. */
  about: string;
  moment: Moment;
  spring(): void;
}

/** Stands between the stack and EC2, and can leave a call unanswered, before or after it takes effect. */
export async function startProxy() {
  const traps = new Set<Trap>();
  let upstream = Promise.resolve("");

  const server = createServer(async (request, response) => {
    try {
      const body = await text(request);
      const call = new URLSearchParams(body);
      const trap = [...traps].find(
        ({ action, about }) => call.get("Action") === action && [...call.values()].includes(about),
      );
      if (trap) traps.delete(trap);
      if (trap?.moment === "before") return trap.spring();
      const headers = { "content-type": "application/x-www-form-urlencoded" };
      const answer = await fetch(await upstream, { method: "POST", headers, body });
      const xml = await answer.text();
      if (trap) return trap.spring();
      response.writeHead(answer.status, { "content-type": "text/xml" }).end(xml);
    } catch {
      // The process at both ends was killed.
      response.destroy();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** Calls wait until the address is known, since a stack scans as it starts. */
    forwardTo(url: Promise<string>) {
      upstream = url;
    },
    /** Resolves once the next such call is being held. */
    hold: (action: string, about: string, moment: Moment) =>
      new Promise<void>((spring) => traps.add({ action, about, moment, spring })),
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
