import type { ReportOptions } from "../../client/client.ts";
import type { Context } from "../context.ts";
import { reportLines } from "../format/report.ts";
import { omittedLines } from "../format/stack.ts";

export async function report({ client, terminal }: Context, options: ReportOptions): Promise<number> {
  const answer = await client.report(options);
  terminal.result(answer, reportLines(answer));
  terminal.tell(omittedLines(answer.omitted));
  return 0;
}
