// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the messages show how a reference is written
// Finds `${var.NAME}` in a piece of text.
import { VARIABLE_NAME } from "../spec/envelope.ts";

/** Text as it is to stand, or a reference. */
export type Piece = string | { variable: string };

/** A `${` that goes on to mention a variable. Any other, such as IAM's `${aws:username}`, is plain text. */
const ATTEMPT = /(\$?)(\$\{(?:[^{}]{0,100}?[^\w{}.])?var\.[^{}]{0,200}\}?)/;
const REFERENCE = new RegExp(`^\\$\\{\\s*var\\.(${VARIABLE_NAME})\\s*\\}$`);

export const NOT_A_REFERENCE =
  "a reference is just ${var.NAME}, with no function, index or operator; write $${ to keep the text as it is";

/** Undefined if the text holds something that starts as a reference and is not one. */
export function piecesOf(text: string): Piece[] | undefined {
  const parts = text.split(ATTEMPT);
  const pieces: Piece[] = [];
  for (let index = 0; index < parts.length; index += 3) {
    const [plain = "", escaped, attempt] = parts.slice(index, index + 3);
    pieces.push(plain);
    if (attempt === undefined) break;
    const variable = REFERENCE.exec(attempt)?.[1];
    if (escaped) pieces.push(attempt);
    else if (variable) pieces.push({ variable });
    else return undefined;
  }
  return pieces.filter((piece) => piece !== "");
}

export function variablesIn(text: string): string[] {
  return [...text.matchAll(new RegExp(`\\$\\{var\\.(${VARIABLE_NAME})\\}`, "g"))].map(([, name = ""]) => name);
}
