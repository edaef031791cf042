// The parts of IAM's policy language that the role checks need.

interface Statement {
  Effect?: string;
  Action?: string | string[];
  Principal?: string | { Service?: string | string[] };
}

/** Matches with IAM's wildcards, `*` and `?`. */
export function matches(pattern: string, text: string): boolean {
  const source = pattern
    .replace(/[.+^${}()|[\]\\]/g, "\\$&")
    .replace(/\*+/g, ".*")
    .replaceAll("?", ".");
  return new RegExp(`^${source}$`).test(text);
}

/** Whether a trust policy, URL-encoded as IAM returns it, lets a service assume the role. Conditions are not judged. */
export function trusts(encodedPolicy: string, service: string): boolean {
  const policy: { Statement?: Statement | Statement[] } = JSON.parse(decodeURIComponent(encodedPolicy));
  const effects = [policy.Statement ?? []]
    .flat()
    .filter(({ Action = [] }) => [Action].flat().some((action) => matches(action.toLowerCase(), "sts:assumerole")))
    .filter(({ Principal = {} }) =>
      typeof Principal === "string" ? Principal === "*" : [Principal.Service].flat().includes(service),
    )
    .map(({ Effect }) => Effect);
  return effects.includes("Allow") && !effects.includes("Deny");
}
