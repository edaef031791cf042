import { z } from "zod";
import { COLLECTIONS } from "../api/routes.ts";
import { parseObject } from "../client/errors.ts";
import type { Transport } from "../client/transport.ts";
import { type Parsed, parseDocuments } from "../files/documents.ts";
import type { Fault } from "../files/fault.ts";
import { FileError } from "../files/text.ts";
import { forward } from "./forward.ts";
import type { Review } from "./protocol.ts";
import { Refusal } from "./reply.ts";
import type { UserDataVault } from "./user-data.ts";

const FILE = "editor";
const Request = z.object({ text: z.string(), target: z.object({ kind: z.string(), name: z.string() }).nullable() });

/** Reads the editor's text as the CLI reads a file, and plans it. Unlike the CLI, it opens no file that a spec names. */
export async function review(body: string, transport: Transport, vault: UserDataVault): Promise<Review> {
  const request = Request.safeParse(parseObject(body));
  if (!request.success) throw new Refusal(400, "The body must be `{text, target}`.");
  const { text, target } = request.data;

  const { documents, faults } = parse(text);
  const [document, second] = documents;
  if (!document || faults.length > 0) return { faults };
  const { kind, name, spec, line } = document;
  if (second) return faultAt(second.line, "the editor takes one document; `spotkeeper apply` takes many");
  if (target && (target.kind !== kind || target.name !== name)) {
    return faultAt(line, `this edits the ${target.kind} ${target.name}; to make another, choose New in the list`);
  }

  try {
    const path = `/${COLLECTIONS[kind]}/${name}/plan`;
    const planning = { method: "POST", path, query: new URLSearchParams(), headers: {}, body: JSON.stringify(spec) };
    return { draft: { kind, name, spec }, plan: JSON.parse((await forward(planning, transport, vault)).body) };
  } catch (error) {
    if (!(error instanceof Refusal) || error.errors.length === 0) throw error;
    return { faults: error.errors.map(({ path, message }) => document.faultAt(path, message)) };
  }
}

function parse(text: string): Parsed {
  try {
    return parseDocuments(FILE, text.replace(/^\uFEFF/, ""));
  } catch (error) {
    if (!(error instanceof FileError)) throw error;
    return { documents: [], faults: [{ file: FILE, line: error.line, message: error.reason }] };
  }
}

function faultAt(line: number, message: string): { faults: Fault[] } {
  return { faults: [{ file: FILE, line, message }] };
}
