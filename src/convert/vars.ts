/** `a["b"][0]`, `a[b][0]` and `a.b.0` are one name, since shells eat quotes and old Terraform used dots. */
function normal(name: string): string {
  return name
    .trim()
    .replace(/^var\./, "")
    .replace(/["\]]/g, "")
    .replaceAll("[", ".");
}

/** The `--var` values. It remembers which were asked for, so that a misspelt one is noticed. */
export class Vars {
  private readonly given: Map<string, { name: string; value: string }>;
  private readonly used = new Set<string>();

  constructor(vars: Record<string, string>) {
    this.given = new Map(Object.entries(vars).map(([name, value]) => [normal(name), { name, value }]));
  }

  get(name: string): string | undefined {
    const key = normal(name);
    if (this.given.has(key)) this.used.add(key);
    return this.given.get(key)?.value;
  }

  unused(): string[] {
    return [...this.given].filter(([key]) => !this.used.has(key)).map(([, { name }]) => name);
  }
}
