import { isLoopback, parseEndpoint } from "../../client/http.ts";
import { formatFault } from "../../files/fault.ts";
import { loadSpecFiles } from "../../files/load.ts";
import { count } from "../../lib/words.ts";
import type { Context } from "../context.ts";
import { apiChecks } from "../doctor/api.ts";
import { type Check, failed, ok, skipped } from "../doctor/check.ts";
import { table } from "../format/text.ts";
import { type VariableOptions, variableSources } from "../options.ts";
import { type Style, styled } from "../terminal.ts";

const STYLES: Readonly<Record<Check["status"], Style>> = {
  ok: "green",
  warning: "yellow",
  failed: "red",
  skipped: "dim",
};

export async function doctor(
  { terminal, client, endpoint, aws }: Context,
  paths: string[],
  options: VariableOptions,
): Promise<number> {
  const url = endpoint === undefined ? undefined : parseEndpoint(endpoint);
  const { documents, faults, warnings } = await loadSpecFiles(paths, terminal.io.stdin, variableSources(options));
  for (const warning of warnings) terminal.warn(warning);
  const checks = faults.map((fault) => failed("spec files", formatFault(fault)));
  if (paths.length > 0 && faults.length === 0) checks.push(ok("spec files", count(documents.length, "valid spec")));

  if (url && isLoopback(url)) {
    checks.push(
      ...(await apiChecks(client, url.origin)),
      skipped("credentials, stack and roles", "the endpoint is local"),
    );
  } else {
    const { accountChecks } = await import("../doctor/account.ts");
    checks.push(...(await accountChecks(url, documents, aws)));
  }
  terminal.result(
    checks,
    table(checks.map(({ check, status, message }) => [styled(STYLES[status], status), check, message])),
  );
  return checks.some(({ status }) => status === "failed") ? 1 : 0;
}
