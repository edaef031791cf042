import type { RefObject, VNode } from "preact";

interface Props {
  field: RefObject<HTMLTextAreaElement | null>;
  text: string;
  onText(text: string): void;
  onPlan(): void;
}

export function SourceField({ field, text, onText, onPlan }: Props): VNode {
  const lines = text.split("\n");
  return (
    <div class="source">
      <pre aria-hidden="true">{lines.map((_, index) => index + 1).join("\n")}</pre>
      <textarea
        ref={field}
        aria-label="Spec"
        wrap="off"
        rows={Math.max(lines.length + 1, 20)}
        spellcheck={false}
        autoCapitalize="off"
        value={text}
        onInput={(event) => onText(event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && onPlan()}
      />
    </div>
  );
}

export function showLine(field: HTMLTextAreaElement, line: number): void {
  const lines = field.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((length, each) => length + each.length + 1, 0);
  field.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
  field.focus({ preventScroll: true });
  // The field is as tall as its text, so it is the page that has to scroll.
  const { top, height } = field.getBoundingClientRect();
  scrollBy(0, top + (height * line) / field.rows - innerHeight / 2);
}
