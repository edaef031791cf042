import type { AwsChoice } from "../client/aws-account.ts";
import type { Spotkeeper } from "../client/client.ts";
import type { Transport } from "../client/transport.ts";
import type { Kind } from "../spec/index.ts";
import { CliError } from "./errors.ts";
import type { Terminal } from "./terminal.ts";

/** Requests in flight at most. The client sends fewer once the API is congested. */
export const PARALLELISM = 16;

export interface Context {
  terminal: Terminal;
  /** Connects at its first request. */
  client: Spotkeeper;
  /** What `client` sends through. */
  transport: Transport;
  /** From `--region` and `--profile`, for a command that calls AWS itself. */
  aws: AwsChoice;
  /** From `--endpoint` or `SPOTKEEPER_ENDPOINT`. */
  endpoint: string | undefined;
}

export interface Target {
  kind: Kind;
  name: string;
}

/** Reads `web`, `fleet/web` or `instance/web`. */
export function parseTarget(written: string, option: Kind | undefined): Target {
  const [, prefix, name = ""] = /^(?:(fleet|instance)s?\/)?(.*)$/s.exec(written) ?? [];
  if (prefix && option && prefix !== option) throw new CliError(`${written} contradicts --kind ${option}.`);
  if (/^$|[./]/.test(name)) {
    throw new CliError(
      `"${written}" is not a name. Give a resource's name, such as web or instance/builder, not a file.`,
    );
  }
  return { kind: (prefix as Kind | undefined) ?? option ?? "fleet", name };
}

export function mustAsk(terminal: Terminal, options: { yes?: boolean }): boolean {
  return terminal.interactive && !options.yes;
}

/** Asks on a terminal, and goes ahead without one. */
export async function requireConsent(terminal: Terminal, options: { yes?: boolean }, question: string): Promise<void> {
  if (mustAsk(terminal, options) && !(await terminal.confirm(question))) {
    throw new CliError("Cancelled. Nothing was changed.");
  }
}
