import { Spotkeeper } from "../../client/client.ts";
import { startDashboard } from "../../ui/server.ts";
import type { Context } from "../context.ts";
import { CliError } from "../errors.ts";
import { untilInterrupted } from "../process.ts";

export async function ui({ terminal, transport }: Context, { port }: { port: number }): Promise<number> {
  // A wrong endpoint or missing credentials are easier to fix here than from an error on the page.
  await new Spotkeeper({ transport }).status();
  const dashboard = await startDashboard({ transport, port }).catch((error: NodeJS.ErrnoException) => {
    throw error.code === "EADDRINUSE" ? new CliError(`Port ${port} is in use. Choose another with --port.`) : error;
  });
  const interrupted = untilInterrupted();
  terminal.result({ url: dashboard.url }, [`ready ${dashboard.url}`]);
  await interrupted;
  await dashboard.close();
  return 0;
}
