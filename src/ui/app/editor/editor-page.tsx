import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { messageOf } from "../../../client/errors.ts";
import type { SpecText, Target } from "../../protocol.ts";
import { readSource } from "../api.ts";
import { useTask } from "../hooks/use-task.ts";
import { listLink } from "../list/list-page.tsx";
import { linkTo } from "../route.ts";
import { Heading } from "../shared/heading.tsx";
import { Failure, Loading, Placeholder } from "../shared/states.tsx";
import { Editor } from "./editor.tsx";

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

export function EditorPage({ target }: { target: Target | null }): VNode {
  return (
    <>
      <a class="back" href={target ? linkTo(target) : listLink()}>
        {target?.name ?? "Fleets and instances"}
      </a>
      <div class="page-head">
        <Heading text={target ? `Edit ${target.name}` : "New fleet or instance"} />
      </div>
      {target ? <Existing target={target} /> : <Editor target={null} original={{ text: STARTER, etag: null }} />}
    </>
  );
}

function Existing({ target }: { target: Target }): VNode {
  const { result, error, run } = useTask<SpecText | null>();
  const load = (): void => run(() => readSource(target));
  useLayoutEffect(load, []);
  if (error) return <Failure title={`Could not load ${target.name}`} error={messageOf(error)} onRetry={load} />;
  if (result === undefined) return <Loading what={target.name} />;
  if (result === null) return <Placeholder title={`There is no ${target.kind} named ${target.name}`} />;
  return <Editor target={target} original={result} />;
}
