// The parts of IAM's policy language that the role and key checks need.

interface Statement {
  Effect?: string;
  Action?: string | string[];
  Principal?: string | { Service?: string | string[]; AWS?: string | string[] };
}

/** Matches with IAM's wildcards, `*` and `?`. */
export function matches(pattern: string, text: string): boolean {
  const source = pattern
    .replace(/[.+^${}()|[\]\\]/g, "\\$&")
    .replace(/\*+/g, ".*")
    .replaceAll("?", ".");
  return new RegExp(`^${source}$`).test(text);
}

function statementsOn(policy: string, wanted: string): Statement[] {
  const { Statement = [] }: { Statement?: Statement | Statement[] } = JSON.parse(policy);
  return [Statement]
    .flat()
    .filter(({ Action = [] }) => [Action].flat().some((action) => matches(action.toLowerCase(), wanted.toLowerCase())));
}

/** Whether a key's policy allows an action to one of these principals, spelt as given. Conditions and denials are not judged. */
export function keyPolicyAllows(policy: string, principals: readonly string[], action: string): boolean {
  return statementsOn(policy, action).some(({ Effect, Principal = {} }) => {
    const named = [typeof Principal === "string" ? Principal : (Principal.AWS ?? [])].flat();
    return Effect === "Allow" && named.some((each) => principals.includes(each));
  });
}

/** Whether a trust policy, URL-encoded as IAM returns it, lets a service assume the role. Conditions are not judged. */
export function trusts(encodedPolicy: string, service: string): boolean {
  const effects = statementsOn(decodeURIComponent(encodedPolicy), "sts:AssumeRole")
    .filter(({ Principal = {} }) =>
      typeof Principal === "string" ? Principal === "*" : [Principal.Service].flat().includes(service),
    )
    .map(({ Effect }) => Effect);
  return effects.includes("Allow") && !effects.includes("Deny");
}
