import type { VNode } from "preact";

/** A message from the server, which marks commands and fields with backticks. */
export function Prose({ text }: { text: string }): VNode {
  return (
    <>{text.split(/`([^`]+)`/).map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part))}</>
  );
}
