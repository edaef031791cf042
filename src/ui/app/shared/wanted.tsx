import type { VNode } from "preact";
import { capacityFacts, sourceText } from "../../../api/capacity-text.ts";
import type { Capacity } from "../../../api/model.ts";
import { moment, number } from "../format.ts";

/** The server's `capacity`, as it is. */
export function Wanted({ capacity }: { capacity: Capacity }): VNode {
  const wanted = { label: "wanted", text: `${number(capacity.wanted)}, ${sourceText(capacity.source)}` };
  return (
    <dl class="facts">
      {[wanted, ...capacityFacts(capacity, moment)].map(({ label, text }) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{text}</dd>
        </div>
      ))}
    </dl>
  );
}
