import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

/** Names the tab and takes the focus, so a new page starts at its top for keyboards and screen readers too. */
export function Heading({ text }: { text: string }): VNode {
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => {
    document.title = `${text} · spotkeeper`;
    scrollTo(0, 0);
    heading.current?.focus({ preventScroll: true });
  }, [text]);
  return (
    <h1 ref={heading} tabIndex={-1}>
      {text}
    </h1>
  );
}
