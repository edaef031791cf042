import pMap from "p-map";
import type { Resource } from "../../api/model.ts";
import { messageOf } from "../../client/errors.ts";
import { keyOf, MAX_POLLED_SINGLY } from "../../client/waiting.ts";
import type { Kind } from "../../spec/index.ts";
import { type Context, PARALLELISM, parseTarget, requireConsent, type Target } from "../context.ts";
import { CliError } from "../errors.ts";
import {
  type Cursors,
  type FollowOptions,
  follow,
  markEvents,
  type Result,
  resultLine,
  resumeCommand,
} from "../follow.ts";
import { omittedLines, pauseText, pendingLines } from "../format/stack.ts";
import { withTarget } from "../lookup.ts";

interface Selection {
  all?: boolean;
  kind?: Kind;
}

type Refused = Target & { refusal: string };
type Entry = Target & Omit<Result, "outcome"> & { outcome: Result["outcome"] | "error" };

export async function pause(
  context: Context,
  names: string[],
  options: Selection & { reason?: string },
): Promise<number> {
  const { client, terminal } = context;
  checkSelection(names, options);
  if (options.all) {
    const status = await client.pauseAll(options.reason);
    terminal.result(status, status.paused ? [pauseText(status.paused)] : []);
    return 0;
  }
  const answers = await sendEach(context, names, options, ({ kind, name }) => client.of(kind).pause(name, options));
  const results = answers.filter(isResource).map((resource): Result => {
    const message = `paused; nothing is written to EC2 until ${resumeCommand(resource)}`;
    return { outcome: "paused", ok: true, message, resource };
  });
  return report(context, answers, results);
}

export async function resume(
  context: Context,
  names: string[],
  options: Selection & FollowOptions & { yes?: boolean; dryRun?: boolean },
): Promise<number> {
  checkSelection(names, options);
  if (options.all) return resumeAll(context, options);
  if (options.dryRun) throw new CliError("--dry-run goes with --all. For one resource, use `spotkeeper plan`.");
  const cursors: Cursors = new Map();
  const showsEvents = options.wait && names.length <= MAX_POLLED_SINGLY;
  const answers = await sendEach(context, names, options, async (target) => {
    for (const [key, cursor] of await markEvents(context, [target], showsEvents)) cursors.set(key, cursor);
    return context.client.of(target.kind).resume(target.name);
  });
  return report(context, answers, await follow(context, answers.filter(isResource), cursors, options));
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

function checkSelection(names: readonly string[], { all, kind }: Selection): void {
  if (all && (names.length > 0 || kind))
    throw new CliError("--all is for the whole stack, so it takes no name or --kind.");
  if (!all && names.length === 0) throw new CliError("Give one or more names, or --all for the whole stack.");
}

/** Among several, one refusal must not keep the others from their turn. Two spellings of one name get one answer. */
async function sendEach(
  context: Context,
  names: readonly string[],
  { kind }: Selection,
  send: (target: Target) => Promise<{ resource: Resource }>,
): Promise<(Resource | Refused)[]> {
  const targets = names.map((written) => ({ written, target: parseTarget(written, kind) }));
  const isAlone = new Set(targets.map(({ target }) => keyOf(target))).size === 1;
  const sendOne = async ({ written, target }: (typeof targets)[number]): Promise<Resource | Refused> => {
    try {
      return (await withTarget(context, written, { kind }, send)).resource;
    } catch (error) {
      if (isAlone) throw error;
      return { ...target, refusal: messageOf(error) };
    }
  };
  const answers = await pMap(targets, sendOne, { concurrency: PARALLELISM });
  return [...new Map(answers.map((answer) => [keyOf(answer), answer])).values()];
}

function isResource(answer: Resource | Refused): answer is Resource {
  return !("refusal" in answer);
}

/** `results` are those of the answers that are resources. One name gives one JSON object, and several a list. */
function report({ terminal }: Context, answers: readonly (Resource | Refused)[], results: readonly Result[]): number {
  const accepted = answers.filter(isResource);
  const entries = answers.map((answer): Entry => {
    const target = { kind: answer.kind, name: answer.name };
    if (isResource(answer)) return { ...target, ...(results[accepted.indexOf(answer)] as Result) };
    return { ...target, outcome: "error", ok: false, message: answer.refusal, resource: null };
  });
  terminal.result(
    entries.length === 1 ? entries[0] : entries,
    entries.map((entry) => resultLine(entry, entry)),
  );
  return entries.every(({ ok }) => ok) ? 0 : 1;
}
