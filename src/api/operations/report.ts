import { type ReportPorts, report } from "../../commands/report/report.ts";
import type { Answer, Operations } from "../http.ts";
import { questionOf } from "../report-request.ts";
import { reportView } from "../report-view.ts";
import type { ApiRequest } from "../request.ts";

export const reportOperations: Operations<ReportPorts> = {
  async report(ports: ReportPorts, request: ApiRequest): Promise<Answer> {
    const question = questionOf(request, ports.now());
    return { status: 200, body: reportView(await report(ports, question), question) };
  },
};
