// The points that AWS leaves open and spotkeeper relies on, and how a report words them.
import type { Behaviour } from "../simulator/settings.ts";

/** Each is named after the simulator's switch for it. */
const QUESTIONS = {
  fulfilledIncludesOnDemand: "Does FulfilledCapacity include On-Demand units?",
  tagsOnDemandWithFleet: "Do On-Demand instances carry aws:ec2spot:fleet-request-id?",
  scaleInEndsOnDemand: "Does lowering OnDemandTargetCapacity terminate them?",
  launchesOnDemandInError: "Does a fleet in error launch them?",
  fleetRegistersAgain: "Does a fleet register a deregistered target again?",
  errorLingersMs: "How long does error outlast a shortage?",
  modifyKeepsExcessPolicy: "Does an excess policy named in a modify stay?",
  spentRequestFleet: "What does a spent request fleet become?",
  describeTagsFindsFleets: "Does DescribeTags find a fleet by its tag?",
} satisfies Partial<Record<keyof Behaviour, string>>;

type Point = keyof typeof QUESTIONS;

/** A `value` of null means that the run could not tell, and `saw` then says why. */
export type Answers = { [P in Point]?: { value: Behaviour[P] | null; saw: string } };

export interface Finding {
  question: string;
  switch: Point;
  value: Behaviour[Point] | null;
  saw: string;
}

export function findingsOf(answers: Answers): Finding[] {
  return (Object.keys(QUESTIONS) as Point[]).map((point) => ({
    question: QUESTIONS[point],
    switch: point,
    ...(answers[point] ?? { value: null, saw: "The run ended before this point." }),
  }));
}

export function findingLines({ question, switch: name, value, saw }: Finding): string[] {
  const setting = value === null ? name : `${name} = ${JSON.stringify(value)}`;
  return [question, `  ${inWords(value)}. ${saw}`, `  Simulator: ${setting}`];
}

function inWords(value: Finding["value"]): string {
  if (value === null) return "Could not tell";
  if (typeof value === "boolean") return value ? "Yes" : "No";
  return typeof value === "number" ? `About ${Math.round(value / 1000)} s` : `It is ${value}`;
}
