// The whole check: the stage that launches nothing, the one that does if it is asked for, and the clean-up.
import { describeTargets } from "../aws/target-groups.ts";
import { messageOf } from "../client/errors.ts";
import { cleanUp, type Made } from "./clean-up.ts";
import { createTemplate, type LabSettings } from "./lab.ts";
import { runLiveSteps } from "./live-steps.ts";
import { type Answers, type Finding, findingLines, findingsOf } from "./points.ts";
import { runProbes } from "./probes.ts";
import { type Launch, PRICE_CAP, runSteps } from "./steps.ts";
import { fleetsOf, instancesOf, type Trial } from "./trial.ts";

export interface Settings extends Launch {
  /** Without it, nothing is launched. */
  lab?: LabSettings;
}

export interface Limits {
  /** These two end the steps, but not the clean-up. */
  deadline: AbortSignal;
  interrupted: AbortSignal;
  cleanUpTimeoutMs: number;
}

export interface Report {
  name: string;
  outcome: "passed" | "failed" | "interrupted";
  error: string | null;
  /** Empty unless instances were to be launched. */
  findings: Finding[];
  left_behind: string[];
}

type Ending = Pick<Report, "outcome" | "error">;

export function exitCodeOf({ outcome, left_behind }: Report): number {
  return left_behind.length > 0 ? 2 : { passed: 0, failed: 1, interrupted: 130 }[outcome];
}

export async function smoke(trial: Trial, settings: Settings, limits: Limits): Promise<Report> {
  const { say, name } = trial;
  try {
    await checkAccess(trial, settings);
  } catch (error) {
    say(`Cannot start: ${messageOf(error)} Nothing was created.`);
    return { name, outcome: "failed", error: messageOf(error), findings: [], left_behind: [] };
  }

  const made: Made = { template: false, fleetIds: [] };
  const answers: Answers = {};
  const ending = await attempt(trial, limits, (signal) => runStages(trial, settings, made, answers, signal));
  const left = await cleanUp(trial, made, limits.cleanUpTimeoutMs);

  const findings = settings.lab ? findingsOf(answers) : [];
  for (const finding of findings) for (const line of ["", ...findingLines(finding)]) say(line);
  if (findings.length > 0) say("");
  for (const line of left) say(`LEFT BEHIND  ${line}`);
  if (left.length === 0) say(`${ending.outcome === "passed" ? "Passed. " : ""}Nothing is left in the stack or at EC2.`);
  return { name, ...ending, findings, left_behind: left };
}

/** Without these reads, the clean-up could not do its job. */
async function checkAccess(trial: Trial, { lab }: Settings): Promise<void> {
  await trial.client.status();
  await fleetsOf(trial);
  if (lab) await instancesOf(trial);
  if (lab?.targetGroup && (await describeTargets(trial.elb, lab.targetGroup)).length > 0) {
    throw new Error("The target group has targets, so our instance could get its traffic. Give an empty one.");
  }
}

async function runStages(
  trial: Trial,
  settings: Settings,
  made: Made,
  answers: Answers,
  signal: AbortSignal,
): Promise<void> {
  trial.say(`Trying the fleet ${trial.name}, with a price cap of $${PRICE_CAP} an hour so that nothing launches.`);
  await runSteps(trial, settings, signal);
  if (!settings.lab) return;

  trial.say(`Launching ${settings.lab.smallType} instances.`);
  const { role, ami, subnet } = settings;
  const lab = { ...trial, ...settings.lab, role, ami, subnet, made, signal };
  const template = await createTemplate(lab);
  // The probes come first: if a step then fails, their answers may say why.
  await runProbes(lab, template, answers);
  await runLiveSteps(trial, lab, template);
}

async function attempt(
  { say }: Trial,
  { deadline, interrupted }: Limits,
  work: (signal: AbortSignal) => Promise<void>,
): Promise<Ending> {
  try {
    await work(AbortSignal.any([interrupted, deadline]));
    return { outcome: "passed", error: null };
  } catch (error) {
    if (interrupted.aborted) {
      say("Interrupted. Cleaning up.");
      return { outcome: "interrupted", error: null };
    }
    const cutShort = error instanceof Error && ["AbortError", "TimeoutError"].includes(error.name);
    const why = cutShort && deadline.aborted ? "The steps did not finish within --timeout." : messageOf(error);
    say(`FAILED  ${why} Cleaning up.`);
    return { outcome: "failed", error: why };
  }
}
