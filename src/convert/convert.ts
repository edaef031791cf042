import { compactSpec, inlineUserData, NAME_PATTERN, parseSpec } from "../spec/index.ts";
import { type Draft, type Job, noteAt } from "./draft.ts";
import { flagAskedFor, problemAt } from "./fault.ts";
import { readInputs } from "./inputs.ts";
import { MAX_RESOURCES } from "./limits.ts";
import { assignNames } from "./names.ts";
import { parsePath } from "./tree.ts";
import type { Conversion, ConvertedResource, ConvertOptions, Note, Problem } from "./types.ts";
import { Vars } from "./vars.ts";

const MAX_MESSAGES = 1000;

export async function convert(paths: string[], { vars, name, ...sources }: ConvertOptions): Promise<Conversion> {
  const job: Job = {
    vars: new Vars(vars),
    drafts: [],
    problems: [],
    notes: [],
    skipped: 0,
    unread: 0,
    cli: { fleets: [], scaling: [] },
  };
  const start = { file: paths[0] ?? "", line: 1 };
  const refuse = (message: string): Conversion => ({ resources: [], problems: [problemAt(start, message)], notes: [] });
  if (name !== undefined && !NAME_PATTERN.test(name)) {
    return refuse("The name must be 1 to 63 letters, digits, - and _, and start with a letter or digit.");
  }
  await readInputs(paths, sources, job);
  if (job.drafts.length > MAX_RESOURCES)
    return refuse(`There are more than ${MAX_RESOURCES} resources. Convert fewer at a time.`);

  // Failed drafts take names too, so that fixing one does not rename another.
  const names = assignNames(
    job.drafts.map((draft) => draft.name),
    name,
  );
  const results = job.drafts.map((draft, at) => finish(draft, names[at] ?? draft.name));
  const problems = [...job.problems, ...results.flatMap((result) => result.problems)];
  const notes = [...job.notes, ...results.flatMap((result) => result.notes)];
  if (job.drafts.length === 0 && problems.length === 0 && job.skipped === 0) {
    const advice =
      job.unread > 0
        ? "It may be in a module or a nested stack; the notes say how to convert those."
        : "Check the path; subdirectories are not searched.";
    problems.push(problemAt(start, `No Spot Fleet or Spot Instance was found. ${advice}`));
  }
  const resources = results.flatMap((result) => result.resources);
  // After a problem, a value may be unused only because its turn never came.
  const unused = problems.length === 0 ? unusedNotes(job.vars, start.file) : [];
  const secrets = resources.length > 0 ? job.vars.secretNotes() : [];
  return { resources, problems: tidy(oneForEachValue(problems)), notes: tidy([...secrets, ...notes, ...unused]) };
}

function unusedNotes(vars: Vars, input: string): Note[] {
  return [
    ...vars.unused().map((name) => ({ file: input, message: `--var ${name} was not used. Check its spelling.` })),
    ...vars
      .unusedFiles()
      .map((file) => ({ file, message: "These values were not used: nothing asks for their names." })),
  ];
}

/** A missing value is reported where it is first needed. */
function oneForEachValue(problems: Problem[]): Problem[] {
  const asked = new Set<string>();
  return problems.filter(({ message }) => {
    const name = flagAskedFor(message);
    return name === undefined || (!asked.has(name) && asked.add(name));
  });
}

function finish(draft: Draft, name: string): Conversion {
  const failed = (problems: Problem[]): Conversion => ({
    resources: [],
    problems: [...draft.problems, ...problems],
    notes: [],
  });
  if (draft.spec === undefined) return failed([]);
  const parsed = parseSpec(draft.kind, draft.spec);
  if (!parsed.ok) {
    // With a value missing, most faults would be its echoes. An unknown field never is.
    const faults = parsed.faults.filter(
      ({ message }) => draft.problems.length === 0 || message.startsWith("unknown field"),
    );
    return failed(
      faults.map(({ path, message }) => {
        const found = draft.locate(parsePath(path));
        return problemAt(found, message, found.path);
      }),
    );
  }
  if (draft.problems.length > 0) return failed([]);

  const notes = [...draft.notes];
  const expiry = parsed.spec.valid_until;
  if (expiry && Date.parse(expiry) <= Date.now()) {
    notes.push(
      noteAt(
        draft.locate(["valid_until"]),
        `valid_until (${expiry}) is already past, so this spec would launch nothing. Remove it or move it forward.`,
      ),
    );
  }
  const compact = compactSpec(parsed.spec);
  const fields = Object.entries(parsed.spec).filter(([key]) => key in compact || draft.explicit?.includes(key));
  const spec = inlineUserData(
    Object.fromEntries(fields.map(([key, value]) => [key, compact[key] ?? value])),
    parsed.userData,
  );
  const resource: ConvertedResource = {
    kind: draft.kind,
    name,
    spec,
    source: `${draft.place.file}:${draft.place.line}`,
  };
  return { resources: [resource], problems: [], notes };
}

/** Says each thing once, and keeps control characters from a file out of the terminal. */
function tidy<T extends Note & { path?: string }>(items: T[]): T[] {
  const printable = (text: string): string => text.slice(0, 2000).replace(/[\p{Cc}\p{Cf}]/gu, "\uFFFD");
  const once = new Map<string, T>();
  for (const item of items) {
    const key = JSON.stringify([item.file, item.line, item.path?.replace(/\[\d+\]/g, ""), item.message]);
    if (once.has(key)) continue;
    if (once.size === MAX_MESSAGES)
      return [...once.values(), { ...item, message: `There are more after this one: ${printable(item.message)}` }];
    once.set(key, { ...item, ...(item.path && { path: printable(item.path) }), message: printable(item.message) });
  }
  return [...once.values()];
}
