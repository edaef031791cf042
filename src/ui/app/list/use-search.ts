import { useLayoutEffect } from "preact/hooks";
import type { Resource } from "../../../api/model.ts";
import { listResources } from "../api.ts";
import { useTask } from "../hooks/use-task.ts";
import { linkTo } from "../route.ts";
import { instanceIdIn, mentions } from "./search.ts";

export function useSearch(
  resources: readonly Resource[],
  search: string,
): { found: Resource[]; isAsking: boolean; error: unknown } {
  const instance = instanceIdIn(search);
  const { running, result, error, run, reset } = useTask<string[]>();
  useLayoutEffect(() => {
    if (instance) run(async () => (await listResources({ instance })).items.map((owner) => linkTo(owner)));
    else reset();
  }, [instance]);
  const found = resources.filter((one) => mentions(one, search, result?.includes(linkTo(one)) ? instance : undefined));
  return { found, isAsking: running, error };
}
