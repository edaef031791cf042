/** The part of EventBridge's pattern language that `serverless.yml` uses: nested fields, `$or`, exact values and wildcards. */
export interface EventPattern {
  [field: string]: EventPattern | unknown[];
}

export function matchesPattern(pattern: EventPattern, event: unknown): boolean {
  if (typeof event !== "object" || event === null) return false;
  return Object.entries(pattern).every(([field, wanted]) => {
    const value: unknown = Reflect.get(event, field);
    if (!Array.isArray(wanted)) return matchesPattern(wanted, value);
    if (field === "$or") return wanted.some((branch) => matchesPattern(branch as EventPattern, event));
    return wanted.map((option) => testFor(field, option)).some((test) => [value].flat().some(test));
  });
}

function testFor(field: string, option: unknown): (value: unknown) => boolean {
  if (typeof option !== "object" || option === null) return (value) => value === option;
  const [, inner] = /^\*(\w+)\*$/.exec(String(Reflect.get(option, "wildcard"))) ?? [];
  if (inner === undefined)
    throw new Error(
      `The local event bus matches only exact values and *word*, but the pattern for "${field}" has another operator.`,
    );
  return (value) => typeof value === "string" && value.includes(inner);
}
