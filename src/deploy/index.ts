import { cp, readdir, readFile, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { AskMfaCode } from "../client/aws-account.ts";
import { STACK_NAME } from "../client/discovery.ts";
import { type Account, connectAccount, type Target } from "./account.ts";
import { DeployError } from "./errors.ts";
import { inCopyOfStack, runServerless } from "./serverless.ts";
import { checkSettings, type Outputs, type Parameters, type Settings, toParameters } from "./settings.ts";

export { DeployError } from "./errors.ts";

export interface DeployOptions extends Settings {
  /** Builds the stack and calls nothing on AWS. */
  dryRun?: boolean;
  /** Default: the usual AWS settings. A dry run reads only `AWS_REGION`, and falls back on us-east-1. */
  region?: string;
  /** Default: `AWS_PROFILE`. */
  profile?: string;
  /** Keeps the template and the zips in this directory. */
  outDir?: string;
  /** For a profile with `mfa_serial`. */
  askMfaCode?: AskMfaCode;
  /** Told where the stack will go, before anything is changed. */
  onTarget?(target: Target): void;
  /** Takes the Serverless Framework's output as it comes. */
  onOutput?(text: string): void;
}

export interface Deployment {
  dryRun: boolean;
  stackName: string;
  /** The account's id. Absent after a dry run. */
  account?: string;
  region: string;
  /** How many resources the template declares. */
  resources: number;
  zips: { name: string; bytes: number }[];
  outDir: string | undefined;
  /** The stack's outputs. Empty after a dry run. */
  outputs: Outputs;
  /** What the operator should know, as sentences. */
  notes: string[];
}

export const TEMPLATE_FILE = "cloudformation-template-update-stack.json";
const DEFAULT_TABLE = "spotkeeper";

export async function deploy(options: DeployOptions = {}): Promise<Deployment> {
  checkSettings(options);
  const account = options.dryRun
    ? undefined
    : await connectAccount(options.region, options.askMfaCode, options.profile);
  if (account) options.onTarget?.({ region: account.region, id: account.id, caller: account.caller });
  const region = account?.region ?? options.region ?? (process.env.AWS_REGION || "us-east-1");
  const parameters = account ? await parametersFor(options, account) : toParameters(options);
  const outDir = options.outDir === undefined ? undefined : resolve(options.outDir);

  return inCopyOfStack(async (directory) => {
    const command = account ? "deploy" : "package";
    // First, so that IAM has spread the new roles by the time the stack is up.
    const roleNotes = (await account?.ensureSpotRoles()) ?? [];
    await runServerless({
      command,
      directory,
      region,
      parameters,
      access: account?.access,
      onOutput: options.onOutput,
    });
    const built = join(directory, ".serverless");
    if (outDir !== undefined) await cp(built, outDir, { recursive: true });
    return {
      dryRun: !account,
      stackName: STACK_NAME,
      account: account?.id,
      region,
      ...(await summarise(built)),
      outDir,
      outputs: (await account?.outputs()) ?? {},
      notes: [...roleNotes, ...notesOn(parameters)],
    };
  });
}

/** Keeps the deployed settings, and takes up the table that a removed stack left behind. */
export async function parametersFor(settings: Settings, account: Account): Promise<Parameters> {
  const deployed = await account.outputs();
  const { existingTable } = settings;
  if (existingTable !== undefined && !(await account.hasTable(existingTable))) {
    throw new DeployError(`There is no table "${existingTable}" in ${account.region}. Check its name and the region.`);
  }
  const retained = !existingTable && deployed.TableName === undefined && (await account.hasTable(DEFAULT_TABLE));
  const table = retained ? DEFAULT_TABLE : existingTable;
  // The stack that filled this table may have hidden its scripts, and that setting went with it.
  const isInherited = table !== undefined && deployed.TableName === undefined;
  const hideUserData = settings.hideUserData ?? (isInherited || undefined);
  return toParameters({ ...settings, existingTable: table, hideUserData }, deployed);
}

async function summarise(built: string): Promise<Pick<Deployment, "resources" | "zips">> {
  const template = JSON.parse(await readFile(join(built, TEMPLATE_FILE), "utf8"));
  const names = (await readdir(built)).filter((name) => name.endsWith(".zip")).sort();
  const zips = await Promise.all(names.map(async (name) => ({ name, bytes: (await stat(join(built, name))).size })));
  return { resources: Object.keys(template.Resources).length, zips };
}

function notesOn({ passRoles = "none", tableSource, tableName, userData }: Parameters): string[] {
  const notes: string[] = [];
  if (passRoles === "none") {
    notes.push(
      "No role may be passed to EC2, so no fleet can be created. List the fleet and instance roles with --pass-role.",
    );
  }
  if (tableSource === "existing") notes.push(`The stack runs on the existing table "${tableName}".`);
  if (userData === "hidden")
    notes.push("User data is hidden from those who may only read and plan. --no-hide-user-data shows it.");
  return notes;
}
