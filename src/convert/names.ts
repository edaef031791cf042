import { createHash } from "node:crypto";

const MAX_LENGTH = 63;

function valid(wanted: string): string {
  const words = wanted
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .split(/[^\w-]+/)
    .filter(Boolean);
  const name = words
    .join("-")
    .replace(/^[_-]+/, "")
    .replace(/(?<!-)-+$/, "");
  if (name.length <= MAX_LENGTH) return name || "fleet";
  return `${name.slice(0, MAX_LENGTH - 7)}-${createHash("sha256").update(wanted).digest("hex").slice(0, 6)}`;
}

/** Valid names that differ even on a file system that ignores case. `given` names one resource, or prefixes several. */
export function assignNames(wanted: string[], given: string | undefined): string[] {
  const bases = wanted.map((name) =>
    valid(given === undefined ? name : wanted.length === 1 ? given : `${given}-${valid(name)}`),
  );
  const reserved = new Set(bases.map((base) => base.toLowerCase()));
  const taken = new Set<string>();
  return bases.map((base) => {
    let name = base;
    for (let copy = 2; taken.has(name.toLowerCase()) || (name !== base && reserved.has(name.toLowerCase())); copy++) {
      name = `${base.slice(0, MAX_LENGTH - 1 - String(copy).length)}-${copy}`;
    }
    taken.add(name.toLowerCase());
    return name;
  });
}
