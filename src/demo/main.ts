// `npm start`: a tour of a fleet's life on the local stack.
import { reportError } from "../cli/errors.ts";
import { table } from "../cli/format/text.ts";
import { processIo, untilInterrupted } from "../cli/process.ts";
import { type Line, styled, Terminal } from "../cli/terminal.ts";
import { connect } from "../client/index.ts";
import { startLocalStack } from "../local/index.ts";
import { startDashboard } from "../ui/server.ts";
import { runTour } from "./tour.ts";

function isPortBusy(error: unknown): boolean {
  return error instanceof Error && (Reflect.get(error, "code") === "EADDRINUSE" || isPortBusy(error.cause));
}

async function orFreePorts<T>(usual: () => Promise<T>, free: () => Promise<T>): Promise<T> {
  try {
    return await usual();
  } catch (error) {
    if (!isPortBusy(error)) throw error;
    return free();
  }
}

function nextSteps(servingAt: string | undefined): Line[] {
  const cli = "node dist/cli.js";
  const start = servingAt
    ? [
        [`export SPOTKEEPER_ENDPOINT=${servingAt}`],
        [`${cli} history web`, "# all of the above"],
        [`${cli} rollback web --to 1`, "# back to the first spec"],
        [`${cli} sim interrupt web`, "# Spot takes an instance"],
      ]
    : [["export SPOTKEEPER_ENDPOINT=http://127.0.0.1:4590"], [`${cli} ui`, "# the dashboard, until Ctrl-C"]];
  const more = [
    [`${cli} apply examples/workers.yaml`, "# a launch template, with On-Demand fallback"],
    [`${cli} apply examples/builder.yaml`, "# a single Spot instance"],
    [`${cli} list`],
    [`${cli} convert --help`, "# bring your Terraform or CloudFormation files"],
  ];
  const where = servingAt ? "In another terminal:" : `Start a stack with \`${cli} local\`. Then, in another terminal:`;
  return ["", [styled("bold", "== What to try next")], where, ...table([...start, ...more], "  ")];
}

async function demo(terminal: Terminal): Promise<void> {
  const stack = await orFreePorts(
    () => startLocalStack(),
    () => startLocalStack({ port: 0, ec2Port: 0 }),
  );
  try {
    const transport = await connect({ endpoint: stack.url });
    const dashboard = await orFreePorts(
      () => startDashboard({ transport, port: 4592 }),
      () => startDashboard({ transport, port: 0 }),
    );
    try {
      const addresses = [
        ["Dashboard", dashboard.url],
        ["API", stack.url],
        ["EC2 simulator", stack.ec2Url],
      ];
      terminal.print(["spotkeeper is running on this machine. Nothing here reaches AWS.", ...table(addresses, "  ")]);
      await runTour(stack, terminal);
      const serving = terminal.io.stdout.isTTY;
      terminal.print(nextSteps(serving ? stack.url : undefined));
      if (serving) {
        terminal.print(["", `The dashboard is at ${dashboard.url}. Ctrl-C stops everything.`]);
        await untilInterrupted();
      }
    } finally {
      await dashboard.close();
    }
  } finally {
    await stack.close();
  }
}

const { stdin, stdout, env } = processIo();
// Progress is part of the story, so it all goes to stdout.
const terminal = new Terminal({ stdin, stdout, stderr: stdout, env }, false);
await demo(terminal).catch((error: unknown) => {
  reportError(terminal, error);
  process.exitCode = 1;
});
