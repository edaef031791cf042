/** The part of EventBridge's pattern language that `serverless.yml` uses: nested fields and lists of exact values. */
export interface EventPattern {
  [field: string]: EventPattern | unknown[];
}

export function matchesPattern(pattern: EventPattern, event: unknown): boolean {
  if (typeof event !== "object" || event === null) return false;
  return Object.entries(pattern).every(([field, wanted]) => {
    const value: unknown = Reflect.get(event, field);
    if (!Array.isArray(wanted)) return matchesPattern(wanted, value);
    if (wanted.some((option) => typeof option === "object" && option !== null)) {
      throw new Error(`The local event bus matches exact values only, but the pattern for "${field}" has an operator.`);
    }
    return [value].flat().some((one) => wanted.includes(one));
  });
}
