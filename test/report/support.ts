import type { Report } from "../../src/api/model.ts";
import type { Stack } from "../support/fleets.ts";

export async function reportOf(stack: Stack, query = ""): Promise<Report> {
  const { status, body } = await stack.api("GET", `/report${query}`);
  if (status !== 200) throw new Error(`The report answered ${status}: ${JSON.stringify(body)}`);
  return body;
}

/** The table's writes from now on, by partition. */
export function watchWrites(stack: Stack) {
  const partitions: string[] = [];
  stack.aroundCall((call, run) => {
    if (call.service === "table" && ["put", "delete", "add"].includes(call.action))
      partitions.push((call.input as { pk: string }).pk);
    return run();
  });
  return partitions;
}
