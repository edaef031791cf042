import pMap from "p-map";
import type { Resource } from "../../api/model.ts";
import { messageOf } from "../../client/errors.ts";
import { keyOf } from "../../client/waiting.ts";
import type { Kind } from "../../spec/index.ts";
import { type Context, PARALLELISM, parseTarget, requireConsent, type Target } from "../context.ts";
import { CliError } from "../errors.ts";
import { type FollowOptions, follow, markEvents, type Result, resultLine, resumeCommand } from "../follow.ts";
import { omittedLines, pauseText, pendingLines } from "../format/stack.ts";

interface Selection {
  all?: boolean;
  kind?: Kind;
}

type Entry = Target & Omit<Result, "outcome"> & { outcome: Result["outcome"] | "error" };

export async function pause(
  context: Context,
  names: string[],
  options: Selection & { reason?: string },
): Promise<number> {
  const { client, terminal } = context;
  const targets = targetsOf(names, options);
  if (options.all) {
    const status = await client.pauseAll(options.reason);
    terminal.result(status, status.paused ? [pauseText(status.paused)] : []);
    return 0;
  }
  if (options.reason !== undefined) throw new CliError("--reason goes with --all. Leave it out to pause by name.");
  const answers = await sendEach(targets, ({ kind, name }) => client.of(kind).pause(name));
  const results = answers.filter(isResource).map((resource): Result => {
    const message = `paused; nothing is written to EC2 until ${resumeCommand(resource)}`;
    return { outcome: "paused", ok: true, message, resource };
  });
  return report(context, targets, answers, results);
}

export async function resume(
  context: Context,
  names: string[],
  options: Selection & FollowOptions & { yes?: boolean; dryRun?: boolean },
): Promise<number> {
  const targets = targetsOf(names, options);
  if (options.all) return resumeAll(context, options);
  if (options.dryRun) throw new CliError("--dry-run goes with --all. For one resource, use `spotkeeper plan`.");
  const cursors = await markEvents(context, targets, options.wait);
  const answers = await sendEach(targets, ({ kind, name }) => context.client.of(kind).resume(name));
  return report(context, targets, answers, await follow(context, answers.filter(isResource), cursors, options));
}

async function resumeAll({ client, terminal }: Context, options: { yes?: boolean; dryRun?: boolean }): Promise<number> {
  const before = await client.status();
  if (!before.paused) {
    terminal.result({ ...before, pending: [] }, ["The stack is not paused. Resume a paused resource by its name."]);
    return 0;
  }
  const { items: pending, omitted } = await client.pendingWork();
  terminal.print([...pendingLines(pending), ...omittedLines(omitted)]);
  if (options.dryRun) {
    terminal.result({ ...before, pending }, []);
    return 0;
  }
  await requireConsent(terminal, options, "Resume the whole stack?");
  terminal.result({ ...(await client.resumeAll()), pending }, [
    "The stack is resumed. `spotkeeper list` shows the work.",
  ]);
  return 0;
}

function targetsOf(names: readonly string[], { all, kind }: Selection): Target[] {
  if (all && (names.length > 0 || kind))
    throw new CliError("--all is for the whole stack, so it takes no name or --kind.");
  if (!all && names.length === 0) throw new CliError("Give one or more names, or --all for the whole stack.");
  const targets = names.map((name) => parseTarget(name, kind));
  return [...new Map(targets.map((target) => [keyOf(target), target])).values()];
}

/** Among several, one refusal must not keep the others from their turn, so it is returned as text. */
function sendEach(
  targets: readonly Target[],
  send: (target: Target) => Promise<{ resource: Resource }>,
): Promise<(Resource | string)[]> {
  const sendOne = async (target: Target): Promise<Resource | string> => {
    try {
      return (await send(target)).resource;
    } catch (error) {
      if (targets.length === 1) throw error;
      return messageOf(error);
    }
  };
  return pMap(targets, sendOne, { concurrency: PARALLELISM });
}

function isResource(answer: Resource | string): answer is Resource {
  return typeof answer !== "string";
}

/** `results` are those of the answers that are resources. One name gives one JSON object, and several a list. */
function report(
  { terminal }: Context,
  targets: readonly Target[],
  answers: readonly (Resource | string)[],
  results: readonly Result[],
): number {
  const accepted: readonly unknown[] = answers.filter(isResource);
  const entries = targets.map((target, index): Entry => {
    const result = results[accepted.indexOf(answers[index])];
    return { ...target, ...(result ?? { outcome: "error", ok: false, message: `${answers[index]}`, resource: null }) };
  });
  terminal.result(
    entries.length === 1 ? entries[0] : entries,
    entries.map((entry) => resultLine(entry, entry)),
  );
  return entries.every(({ ok }) => ok) ? 0 : 1;
}
