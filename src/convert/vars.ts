import { noteAt } from "./draft.ts";
import { asString, encode, type Value } from "./hcl/value.ts";
import type { Note, Place } from "./types.ts";

/** What a file of values says about one name. It is worked out only if it is needed. */
export interface FileValue extends Place {
  read(): Value;
  sensitive?: boolean;
}

/** References to the services and resources that keep secrets. */
const SECRET_STORE =
  /^resolve:(secretsmanager|ssm-secure):|(^|\.)(aws_secretsmanager_secret_version|aws_kms_secrets|random_password|vault_\w+)\.|(^|\.)aws_ssm_parameter\..*\.value$/;

/** `a["b"][0]`, `a[b][0]` and `a.b.0` are one name, since shells eat quotes and old Terraform used dots. */
function normal(name: string): string {
  return name
    .trim()
    .replace(/^var\./, "")
    .replace(/["\]]/g, "")
    .replaceAll("[", ".");
}

/** The values of `--var` and `--var-file`. It remembers which were asked for, so that a misspelt one is noticed. */
export class Vars {
  private readonly given: Map<string, { name: string; value: string }>;
  private readonly filed = new Map<string, FileValue>();
  private readonly files = new Map<string, string[]>();
  private readonly used = new Set<string>();
  private readonly secrets = new Map<string, Note>();

  constructor(vars: Record<string, string>) {
    this.given = new Map(Object.entries(vars).map(([name, value]) => [normal(name), { name, value }]));
  }

  /** A later file wins, and `--var` over any. */
  addFile(file: string, values: ReadonlyMap<string, FileValue>): void {
    this.files.set(file, [...values.keys()].map(normal));
    for (const [name, value] of values) this.filed.set(normal(name), value);
  }

  has(name: string): boolean {
    return this.given.has(normal(name)) || this.filed.has(normal(name));
  }

  /** Counts a name as used because the input declares it, whether or not a fleet needs it. */
  declare(name: string): void {
    this.used.add(normal(name));
  }

  /** The text of a `--var`, or what a file has. `place` is where the value is needed. */
  find(name: string, place?: Place): string | FileValue | undefined {
    const key = normal(name);
    if (!this.has(name)) return undefined;
    this.used.add(key);
    const found = this.given.get(key)?.value ?? this.filed.get(key);
    if (typeof found === "object" && found.sensitive) this.exposes(name, found, "is a sensitive output");
    // Parameter Store is also where the newest AMIs are listed.
    if (place && SECRET_STORE.test(key) && !String(found).startsWith("ami-")) this.exposes(name, place, "is a secret");
    return found;
  }

  /** As `--var` would give it to Terraform: a list or a map is an expression. */
  get(name: string, place?: Place): string | undefined {
    return this.text(name, place, (value) => encode(value).replace(/([$%])\{/g, "$1$1{"));
  }

  /** As CloudFormation takes it: a list has commas between its members. */
  getJoined(name: string, place: Place): string | undefined {
    return this.text(name, place, (value) => (Array.isArray(value) ? value.map(asString).join(",") : asString(value)));
  }

  private text(name: string, place: Place | undefined, ofCollection: (value: Value) => string): string | undefined {
    const found = this.find(name, place);
    const value = typeof found === "object" ? found.read() : found;
    if (value === undefined || value === null) return undefined;
    return typeof value === "object" ? ofCollection(value) : asString(value);
  }

  /** Records that a value which its source keeps hidden has been read. */
  exposes(name: string, place: Place, why: string): void {
    if (!this.secrets.has(normal(name))) this.secrets.set(normal(name), secretNote(place, `${name} ${why}`));
  }

  secretNotes(): Note[] {
    return [...this.secrets.values()];
  }

  unused(): string[] {
    return [...this.given].filter(([key]) => !this.used.has(key)).map(([, { name }]) => name);
  }

  unusedFiles(): string[] {
    return [...this.files].filter(([, keys]) => !keys.some((key) => this.used.has(key))).map(([file]) => file);
  }
}

export function secretNote(place: Place, what: string): Note {
  const message = `${what}, and a spec holds what is made from it in plain text. Keep the spec out of version control, or have the instance fetch the secret when it boots.`;
  return noteAt(place, message);
}
