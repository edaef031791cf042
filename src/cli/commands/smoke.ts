import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Spotkeeper } from "../../client/client.ts";
import { connectAws } from "../../smoke/connect.ts";
import { costOf } from "../../smoke/cost.ts";
import type { LabSettings } from "../../smoke/lab.ts";
import { exitCodeOf, smoke } from "../../smoke/smoke.ts";
import type { Launch } from "../../smoke/steps.ts";
import { type Context, requireConsent } from "../context.ts";

interface Options extends Launch {
  launch?: boolean;
  smallType: string;
  targetGroup?: string;
  patience: number;
  yes?: boolean;
  ec2Endpoint?: string;
  timeout?: number;
  cleanUpTimeout: number;
}

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** Past the timeout, so that the fleets do not expire under a step that is still allowed to run. */
const EXPIRY_MARGIN_MS = 300_000;

export async function smokeCheck(
  { terminal, endpoint, aws: { region, profile } }: Context,
  options: Options,
): Promise<number> {
  const { launch } = options;
  const timeoutMs = (options.timeout ?? (launch ? 5400 : 900)) * 1000;
  const say = (line: string): void => terminal.print([line]);
  const aws = await connectAws({ ...options, endpoint, region, profile });
  if (launch) {
    terminal.tell([costOf(options.smallType, timeoutMs)]);
    await requireConsent(terminal, options, "Launch them?");
  } else if (options.targetGroup) {
    terminal.warn("--target-group has no effect without --launch.");
  }

  // Later signals do nothing: npm passes on a Ctrl-C that the terminal has already sent.
  const interruption = new AbortController();
  const interrupt = (): void => interruption.abort();
  for (const signal of SIGNALS) process.on(signal, interrupt);
  try {
    const report = await smoke(
      {
        ...aws,
        client: new Spotkeeper({ endpoint, region, profile }),
        name: `smoke-${randomUUID().slice(0, 13)}`,
        say,
      },
      { ...options, lab: launch ? labOf(options, timeoutMs) : undefined },
      {
        deadline: AbortSignal.timeout(timeoutMs),
        interrupted: interruption.signal,
        cleanUpTimeoutMs: options.cleanUpTimeout * 1000,
      },
    );
    terminal.result(report, []);
    return exitCodeOf(report);
  } finally {
    for (const signal of SIGNALS) process.off(signal, interrupt);
  }
}

function labOf({ smallType, targetGroup, patience }: Options, timeoutMs: number): LabSettings {
  return {
    smallType,
    targetGroup,
    patienceMs: patience * 1000,
    expiresAt: new Date(Math.ceil((Date.now() + timeoutMs + EXPIRY_MARGIN_MS) / 1000) * 1000),
    clock: { now: Date.now, sleep: (ms, signal) => sleep(ms, undefined, { signal }) },
  };
}
