import { z } from "zod";
import type { Plan, Resource, StackStatus } from "../api/model.ts";
import { COLLECTIONS } from "../api/routes.ts";
import { parseObject } from "../client/errors.ts";
import type { Transport } from "../client/transport.ts";
import { type Parsed, parseDocuments } from "../files/documents.ts";
import type { Fault } from "../files/fault.ts";
import { guardFaults } from "../files/guards.ts";
import { FileError } from "../files/text.ts";
import { toYaml } from "../files/write.ts";
import { withoutImages } from "../lib/etag.ts";
import { changesAsWritten, compactSpec, type Images, NAME_PATTERN, parseSpec, same } from "../spec/index.ts";
import { forward } from "./forward.ts";
import type { Draft, Review, SpecText } from "./protocol.ts";
import { Refusal } from "./reply.ts";

const FILE = "editor";
const Target = z.object({ kind: z.enum(["fleet", "instance"]), name: z.string().regex(NAME_PATTERN) });
const Request = z.object({ text: z.string(), target: Target.nullable(), etag: z.string().nullish() });

/** A resource's spec as a person would write it: YAML, without the defaults. */
export async function source(query: URLSearchParams, transport: Transport): Promise<SpecText> {
  const target = Target.safeParse(Object.fromEntries(query));
  if (!target.success) throw new Refusal(404, "There is no such resource.");
  const { kind, name } = target.data;
  const { resource, etag } = await read(target.data, transport);
  if (resource.omitted?.some(({ path }) => path === "spec"))
    throw new Refusal(413, "Its spec is too large to be read back. Apply a smaller one with `spotkeeper apply`.");
  return { text: toYaml([{ kind, name, spec: compactSpec(resource.spec) }]), etag };
}

async function read(
  { kind, name }: z.infer<typeof Target>,
  transport: Transport,
): Promise<{ resource: Resource; etag: string | null }> {
  const { body, headers } = await forward({ method: "GET", path: `/${COLLECTIONS[kind]}/${name}` }, transport);
  return { resource: JSON.parse(body), etag: headers.etag ?? null };
}

/** Tells the user's own earlier Apply, whose reply was lost, from somebody else's edit. */
async function holds(draft: Draft, images: Images, transport: Transport): Promise<boolean> {
  const { resource } = await read(draft, transport);
  const [ours, stored] = [parseSpec(draft.kind, draft.spec, images), parseSpec(draft.kind, resource.spec)];
  return ours.ok && stored.ok && same(ours.spec, stored.spec) && resource.status.phase !== "deleting";
}

/** Reads the editor's text as the CLI reads a file, and plans it. Unlike the CLI, it opens no file that a spec names. */
export async function review(body: string, transport: Transport): Promise<Review> {
  const request = Request.safeParse(parseObject(body));
  if (!request.success) throw new Refusal(400, "The body must be `{text, target}`.");
  const { text, target, etag: startedFrom } = request.data;

  const { documents, faults } = parse(text);
  const [document, second] = documents;
  if (!document || faults.length > 0) return { faults };
  const { kind, name, spec, line } = document;
  if (second) return faultAt(second.line, "the editor takes one document; `spotkeeper apply` takes many");
  if (target && (target.kind !== kind || target.name !== name)) {
    return faultAt(line, `this edits the ${target.kind} ${target.name}; to make another, choose New in the list`);
  }
  if (document.guards.length > 0) {
    const { place }: StackStatus = JSON.parse((await forward({ method: "GET", path: "/status" }, transport)).body);
    const refusals = guardFaults(documents, place);
    if (refusals.length > 0) return { faults: refusals };
  }

  try {
    const path = `/${COLLECTIONS[kind]}/${name}/plan`;
    const planned = await forward({ method: "POST", path, body: JSON.stringify(spec) }, transport);
    const plan: Plan = JSON.parse(planned.body);
    const draft = { kind, name, spec };
    const images = new Map(plan.images?.map(({ parameter, ami }) => [parameter, ami]));
    // The page sends the plan's images itself, and holds this ETag against the one that its text started from.
    const etag = plan.etag && withoutImages(plan.etag);
    const isStored = etag !== null && etag !== startedFrom && (await holds(draft, images, transport));
    const changes = changesAsWritten(kind, spec, images, plan.changes);
    return { draft, plan: { ...plan, changes, etag }, ...(isStored && { isStored }) };
  } catch (error) {
    if (!(error instanceof Refusal) || error.errors.length === 0) throw error;
    return { faults: error.errors.map(({ path, message }) => document.faultAt(path, message)) };
  }
}

function parse(text: string): Parsed {
  try {
    const { documents, faults, variables } = parseDocuments(FILE, text.replace(/^\uFEFF/, ""));
    const missing = [...(variables?.missing.values() ?? [])];
    const message = "has no value; in the editor, a variable needs a default";
    return { documents, faults: [...faults, ...missing.map((fault) => ({ ...fault, message }))] };
  } catch (error) {
    if (!(error instanceof FileError)) throw error;
    return { documents: [], faults: [error.fault] };
  }
}

function faultAt(line: number, message: string): { faults: Fault[] } {
  return { faults: [{ file: FILE, line, message }] };
}
