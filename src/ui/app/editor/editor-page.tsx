import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { SpecText, Target } from "../../protocol.ts";
import { readSource, readStackStatus } from "../api.ts";
import { usePoll } from "../hooks/use-poll.ts";
import { listLink } from "../list/list-page.tsx";
import { linkTo } from "../route.ts";
import { Heading } from "../shared/heading.tsx";
import { Liveness, Notice, Pending, Placeholder } from "../shared/states.tsx";
import { Editor } from "./editor.tsx";
import { editorLink, isUnapplied, setEdit, useEdits } from "./edits.ts";

const INTERVAL_MS = 4000;
const STARTER = `kind: fleet # or instance
name: my-fleet
spec:
  iam_fleet_role: arn:aws:iam::123456789012:role/aws-ec2-spot-fleet-tagging-role
  target_capacity: 2
  allocation_strategy: priceCapacityOptimized
  launch_specification:
    - ami: ami-0123456789abcdef0
      instance_type: m6i.large
    - ami: ami-0123456789abcdef0
      instance_type: m6a.large
`;

const NEW: SpecText = { text: STARTER, etag: null };

export function EditorPage({ target }: { target: Target | null }): VNode {
  // A new name has nothing to read, and asks only so that an outage shows.
  const poll = usePoll(
    () => (target ? readSource(target) : readStackStatus().then(() => NEW)),
    () => INTERVAL_MS,
  );
  const current = target ? poll.data : NEW;
  const stored = useEdits().get(editorLink(target));
  const edit = stored ?? (current && { target, base: current, text: current.text });
  useLayoutEffect(() => {
    if (stored?.attempt?.is === "applied" && !isUnapplied(stored)) setEdit(target, null);
  }, []);
  // A read from before our own Apply would look like somebody else's edit.
  const since = stored?.attempt?.is === "applied" ? stored.attempt.at : 0;
  const isCurrent = (poll.askedAt ?? 0) >= since && stored?.attempt?.is !== "sending";

  return (
    <>
      <a class="back" href={target ? linkTo(target) : listLink()}>
        {target?.name ?? "Fleets and instances"}
      </a>
      <div class="page-head">
        <Heading text={target ? `Edit ${target.name}` : "New fleet or instance"} />
        <Liveness poll={poll} />
      </div>
      {edit && poll.error && (
        <Notice tone="bad" title="The stack cannot be reached. Your text is kept in this tab.">
          {poll.error}
        </Notice>
      )}
      {edit === undefined && <Pending poll={poll} what={target?.name ?? "it"} />}
      {edit === null && <Placeholder title={`There is no ${target?.kind} named ${target?.name}`} />}
      {edit && <Editor edit={edit} current={isCurrent ? current : undefined} onOvertaken={poll.refresh} />}
    </>
  );
}
