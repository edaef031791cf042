// Reads what a submission, a plan or a delete says in its query string.
import type { SetRequest } from "../commands/membership.ts";
import { invalidField } from "../commands/refusal.ts";
import { NAME_PATTERN } from "../spec/index.ts";
import type { ApiRequest } from "./request.ts";
import { MAX_MESSAGE_LENGTH } from "./routes.ts";

export function setRequestOf({ query }: ApiRequest): SetRequest {
  return { set: setName(query.set, "set"), fromSet: setName(query.from_set, "from_set") };
}

/** An empty name is refused: taken for none, it would turn a prune into a plain delete. */
function setName(written: string | undefined, path: string): string | undefined {
  if (written === undefined || NAME_PATTERN.test(written)) return written;
  throw invalidField(
    path,
    "A set's name is 1 to 63 letters, digits, hyphens and underscores, and starts with a letter or digit.",
  );
}

export function revisionMessageOf({ query }: ApiRequest): string | undefined {
  const message = query.message?.trim() ?? "";
  if (message.length > MAX_MESSAGE_LENGTH)
    throw invalidField("message", `Give text of at most ${MAX_MESSAGE_LENGTH} characters.`);
  return message || undefined;
}
