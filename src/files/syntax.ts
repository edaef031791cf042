import { Composer, type CST, type Document, type ErrorCode, Lexer, LineCounter, Parser, type YAMLError } from "yaml";
import { FileError } from "./text.ts";

export const MAX_DEPTH = 32;
const MAX_TOKENS = 1_000_000;
const MAX_DOCUMENTS = 10_000;

// The library's own messages quote the source, which may be a launch script.
const ADVICE: Partial<Record<ErrorCode, string>> = {
  BAD_ALIAS: "this anchor or alias has no usable name; quote a value that starts with * or &",
  BAD_DQ_ESCAPE: "a backslash in double quotes starts an escape; double it, or use single quotes",
  BAD_INDENT: "the indentation does not line up, or a bracket above is not closed",
  BAD_SCALAR_START: "a value that starts with this character needs quotes",
  BLOCK_AS_IMPLICIT_KEY: 'check the indentation, and quote a value that holds ": "',
  MISSING_CHAR: "a colon, comma, dash, space or closing quote is missing, or the indentation is off",
  MULTILINE_IMPLICIT_KEY: "a colon is missing, or the indentation is off",
  TAB_AS_INDENT: "tabs cannot indent; use spaces",
  TAG_RESOLVE_FAILED:
    "tags such as !Ref and !!binary mean nothing here; write the value itself, in quotes if it starts with !",
};

/** What pasting brings along. On a line with an error, these explain it better than the parser can. */
const PASTED: readonly (readonly [sign: RegExp, advice: string])[] = [
  [/^ *```/, "remove the Markdown fence (```)"],
  [/^(<{7}|={7}|>{7})/, "a merge conflict is not resolved"],
  [/(^|\s)\/[/*]/, "// and /* do not start comments; remove them"],
  [/: +\*\/\d/, "a cron that starts with * needs quotes"],
  [/(^|\s)[[{].{0,400}?[^"']\$\{var\.|\[\$\{var\./, "inside [ ] or { }, a reference to a variable needs quotes"],
  [/\u00a0/, "the line holds a no-break space (U+00A0); type a plain space instead"],
  [/[\u2018-\u201f]/, "the line holds curly quotes; type straight ones instead"],
];

export interface Syntax {
  first: Document.Parsed | undefined;
  /** Can be gone through once. Each is parsed as it is reached, since a tree is many times the size of its text. */
  documents: Iterable<Document.Parsed>;
  lineAt(offset: number): number;
}

/** Feeds the parser one token at a time, to refuse a file past a limit before its tree is built. */
function* boundedTokens(file: string, text: string, counter: LineCounter): Generator<CST.Token> {
  const parser = new Parser(counter.addNewLine);
  counter.addNewLine(0);
  let count = 0;
  let documents = 0;
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > MAX_DEPTH + 2) {
      const { line } = counter.linePos(parser.offset - 1);
      throw new FileError(file, `it is nested deeper than the limit of ${MAX_DEPTH} levels`, { line });
    }
    if ((lexeme === "---" || lexeme === "...") && ++documents > MAX_DOCUMENTS) {
      throw new FileError(
        file,
        `it has more than ${MAX_DOCUMENTS.toLocaleString("en")} documents; split it into several files`,
      );
    }
    if (++count > MAX_TOKENS) {
      throw new FileError(
        file,
        `it has more than ${MAX_TOKENS.toLocaleString("en")} tokens; split it into several files`,
      );
    }
  }
  yield* parser.end();
}

/** Each syntax error is an Error, and a stack trace for each would be most of the time spent on a broken file. */
function nextDocument(composed: Iterator<Document.Parsed, void>): Document.Parsed | undefined {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return composed.next().value ?? undefined;
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** Parses YAML, and JSON as the YAML it also is. */
export function parseSyntax(file: string, text: string): Syntax {
  const counter = new LineCounter();
  // The core schema even under `%YAML 1.1`, where `no` would be false and a date an object.
  const composer = new Composer({ schema: "core", uniqueKeys: false, merge: false, resolveKnownTags: false });
  const composed = composer.compose(boundedTokens(file, text, counter), true, text.length);
  const first = nextDocument(composed);
  function* documents(): Generator<Document.Parsed> {
    for (let document = first; document; document = nextDocument(composed)) yield document;
  }
  return {
    first,
    documents: documents(),
    lineAt: (offset) => counter.linePos(Math.min(offset, text.length - 1)).line || 1,
  };
}

/** The first error only, since the ones after it are mostly its echoes. */
export function syntaxError(document: Document.Parsed, text: string): { offset: number; message: string } | undefined {
  const error: YAMLError | undefined =
    document.errors[0] ?? document.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
  if (!error) return undefined;
  const [offset] = error.pos;
  const [line = ""] = text.slice(text.lastIndexOf("\n", offset - 1) + 1).split("\n", 1);
  const advice =
    PASTED.find(([sign]) => sign.test(line))?.[1] ??
    ADVICE[error.code] ??
    "check the indentation, quotes, commas and brackets here";
  return { offset, message: `this is not valid YAML or JSON: ${advice}` };
}
