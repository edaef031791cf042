import { DeployError } from "./errors.ts";

/** A setting left out keeps its deployed value, or on a first deployment takes the default in `serverless.yml`. */
export interface Settings {
  /** Every fleet role and instance-profile role that specs may name. `*` may stand in a role's path or name. */
  passRoles?: readonly string[];
  scanIntervalMinutes?: number;
  scanMemoryMb?: number;
  /** `none` ends the subscription. */
  alarmEmail?: string;
  /** Runs on this table instead of making one. */
  existingTable?: string;
  /** Keeps launch scripts from those who may only read and plan. */
  hideUserData?: boolean;
}

/** The `params` of `serverless.yml`. */
export type Parameters = Record<string, string>;
export type Outputs = Record<string, string | undefined>;

const ROLE_ARN = /^arn:aws[a-z-]*:iam::\d{12}:role\/[\w+=.@/*-]+$/;
const EVERY_ROLE = /:role\/[*/]+$/;
const EMAIL = /^[\w.%+'-]+@[\w-]+(\.[\w-]+)+$/;
const REGION = /^[a-z]{2,4}(-[a-z]+)+-\d+$/;
const MAX_SCAN_INTERVAL_MINUTES = 480;
/** A CloudFormation parameter holds 4,096 bytes. */
const MAX_ROLE_LIST_LENGTH = 4000;

const REMEMBERED: Readonly<Record<string, string>> = {
  passRoles: "PassRoles",
  alarmEmail: "AlarmEmail",
  scanInterval: "ScanInterval",
  scanMemoryMb: "ScanMemoryMb",
  tableName: "TableName",
  tableSource: "TableSource",
  userData: "UserData",
};

/** Reports every fault at once. */
export function checkSettings(settings: Settings & { region?: string }): void {
  const { scanIntervalMinutes, scanMemoryMb, alarmEmail, existingTable, region } = settings;
  const roles = roleList(settings.passRoles ?? []);
  const faults = roles.flatMap(roleFaults);
  if (roles.join().length > MAX_ROLE_LIST_LENGTH) {
    faults.push(
      `The roles to pass are over ${MAX_ROLE_LIST_LENGTH} characters. Cover several with a name ending in *.`,
    );
  }
  if (!within(scanIntervalMinutes, 1, MAX_SCAN_INTERVAL_MINUTES)) {
    faults.push(`The scan interval must be a whole number of minutes from 1 to ${MAX_SCAN_INTERVAL_MINUTES}.`);
  }
  if (!within(scanMemoryMb, 128, 10_240))
    faults.push("The scan's memory must be a whole number of MB from 128 to 10240.");
  if (alarmEmail !== undefined && alarmEmail !== "none" && !EMAIL.test(alarmEmail)) {
    faults.push(`The alarm e-mail ${JSON.stringify(alarmEmail)} must be one address, or none.`);
  }
  if (existingTable !== undefined && !/^[\w.-]{3,255}$/.test(existingTable)) {
    faults.push(`The existing table ${JSON.stringify(existingTable)} must be a DynamoDB table's name, not its ARN.`);
  }
  if (region !== undefined && !REGION.test(region)) {
    faults.push(`The region ${JSON.stringify(region)} must be a name such as eu-west-1.`);
  }
  if (faults.length > 0) throw new DeployError(faults.join("\n"));
}

/** The parameters that differ from the defaults: what was asked for, over what is deployed. */
export function toParameters(settings: Settings, deployed: Outputs = {}): Parameters {
  const { passRoles, scanIntervalMinutes: minutes, scanMemoryMb, alarmEmail, existingTable, hideUserData } = settings;
  const parameters: Parameters = {};
  for (const [parameter, output] of Object.entries(REMEMBERED)) {
    const value = deployed[output];
    if (value !== undefined) parameters[parameter] = value;
  }
  if (passRoles?.length) parameters.passRoles = roleList(passRoles).join(",") || "none";
  if (alarmEmail !== undefined) parameters.alarmEmail = alarmEmail;
  if (hideUserData !== undefined) parameters.userData = hideUserData ? "hidden" : "shown";
  if (scanMemoryMb !== undefined) parameters.scanMemoryMb = String(scanMemoryMb);
  if (minutes !== undefined) parameters.scanInterval = minutes === 1 ? "1 minute" : `${minutes} minutes`;
  if (existingTable !== undefined && existingTable !== deployed.TableName) {
    Object.assign(parameters, { tableName: existingTable, tableSource: "existing" });
  }
  if (parameters.scanInterval !== undefined) {
    const threeScans = 3 * 60 * Number.parseInt(parameters.scanInterval, 10);
    parameters.scanSilenceSeconds = String(Math.max(600, threeScans));
  }
  return parameters;
}

function roleList(given: readonly string[]): string[] {
  const roles = given.flatMap((entry) => entry.split(",")).map((role) => role.trim());
  return [...new Set(roles)].filter((role) => role !== "" && role !== "none");
}

function roleFaults(role: string): string[] {
  const quoted = JSON.stringify(role);
  if (!ROLE_ARN.test(role))
    return [`The role ${quoted} must be a role's ARN, such as arn:aws:iam::111122223333:role/fleet.`];
  if (EVERY_ROLE.test(role))
    return [`The role ${quoted} would let a spec use every role in the account. Name a prefix.`];
  return [];
}

function within(value: number | undefined, least: number, most: number): boolean {
  return value === undefined || (Number.isInteger(value) && value >= least && value <= most);
}
