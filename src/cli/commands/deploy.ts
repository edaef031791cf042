import { stripVTControlCharacters } from "node:util";
import { messageOf } from "../../client/errors.ts";
import { type Deployment, deploy } from "../../deploy/index.ts";
import { count } from "../../lib/words.ts";
import type { Context } from "../context.ts";
import { CliError } from "../errors.ts";
import { table } from "../format/text.ts";
import type { Line } from "../terminal.ts";

export interface DeployOptions {
  dryRun?: boolean;
  out?: string;
  passRole?: string[];
  scanMinutes?: number;
  scanMemory?: number;
  alarmEmail?: string;
  existingTable?: string;
  hideUserData?: boolean;
}

function deploymentLines({ dryRun, stackName, account, region, resources, zips, outDir, outputs }: Deployment): Line[] {
  const size = `${count(resources, "resource")}, ${count(zips.length, "zip")}`;
  return [
    dryRun
      ? `Built the stack ${stackName} for ${region} (${size}). Nothing was deployed.`
      : `Deployed the stack ${stackName} to ${region} in the account ${account} (${size}).`,
    ...table(
      Object.entries(outputs).map(([key, value]) => [key, value ?? ""]),
      "  ",
    ),
    ...(outDir ? [`The template and the zips are in ${outDir}.`] : []),
    ...(dryRun ? [] : ["Check it with `spotkeeper doctor`."]),
  ];
}

export async function deployStack({ terminal, aws }: Context, options: DeployOptions): Promise<number> {
  const { dryRun, alarmEmail, existingTable, hideUserData } = options;
  if (dryRun) terminal.tell(["Building the stack..."]);
  const deployment = await deploy({
    ...aws,
    dryRun,
    alarmEmail,
    existingTable,
    hideUserData,
    outDir: options.out,
    passRoles: options.passRole,
    scanIntervalMinutes: options.scanMinutes,
    scanMemoryMb: options.scanMemory,
    onTarget: (target) =>
      terminal.tell([
        `Deploying to ${target.region} in the account ${target.id}, as ${target.caller}; this takes a few minutes...`,
      ]),
    onOutput: (text) =>
      terminal.tell(
        stripVTControlCharacters(text)
          .split(/[\r\n]+/)
          .filter(Boolean),
      ),
  }).catch((error: unknown) => {
    const lines = messageOf(error).split("\n");
    if (lines.length === 1) throw error;
    throw new CliError(
      "The stack was not deployed.",
      lines.map((message) => ({ message })),
    );
  });
  terminal.result(deployment, deploymentLines(deployment));
  terminal.tell(deployment.notes.map((note) => `note: ${note}`));
  return 0;
}
