import { expect, test } from "vitest";
import { causeAmong, endingOf, outlookOf } from "../../src/aws/causes.ts";
import { meaningOf } from "../../src/aws/errors.ts";

const INVALID = "spotFleetRequestConfigurationInvalid";
const BENCHED = "launchSpecTemporarilyBlacklisted";
const NO_CAPACITY = "There is no Spot capacity available that matches your request.";
const NO_IMAGE = "Repeated errors processing the specification: The image id '[ami-1]' does not exist";

test.each([
  [INVALID, NO_CAPACITY, "shortage"],
  [INVALID, "We currently do not have sufficient m5.large capacity in the zone you requested.", "shortage"],
  [INVALID, "Your Spot request price of 0.01 is lower than the minimum required price of 0.04.", "shortage"],
  [BENCHED, "m5.large: Spot bid price is less than Spot market price $0.04", "shortage"],
  [BENCHED, "You have requested more vCPU capacity than your current vCPU limit of 32 allows", "shortage"],
  ["spotInstanceCountLimitExceeded", "Over the quota.", "shortage"],
  ["capacity-oversubscribed", "", "shortage"],
  ["InsufficientInstanceCapacity", "", "shortage"],
  ["ExpiredToken", "", "hiccup"],
  [INVALID, "No instance type meets the instance requirements.", "needs-user"],
  [INVALID, "The price must not be less than 0.001.", "needs-user"],
  [BENCHED, NO_IMAGE, "needs-user"],
  [BENCHED, "The key pair 'capacity' does not exist", "needs-user"],
  [
    BENCHED,
    "Value (web) for parameter iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name",
    "needs-user",
  ],
  ["iamFleetRoleInvalid", "", "needs-user"],
  ["bad-parameters", "", "needs-user"],
  ["allLaunchSpecsTemporarilyBlacklisted", "Several attempts to launch instances have failed.", "unknown"],
  ["somethingNew", "Something new.", "unknown"],
])("%s: %s is a %s", (reason, message, outlook) => {
  expect(outlookOf({ reason, message })).toBe(outlook);
});

test.each([
  ["InvalidSpotFleetRequestConfig", NO_CAPACITY, 400, "unavailable"],
  ["InvalidSpotFleetRequestConfig", "One of the provided subnets was not valid.", 400, "refused"],
  ["InsufficientInstanceCapacity", "", 500, "unavailable"],
  ["InternalError", NO_CAPACITY, 500, "unknown"],
])("a refusal with %s, %s and status %i means %s", (name, message, httpStatusCode, meaning) => {
  expect(meaningOf(Object.assign(new Error(message), { name, $metadata: { httpStatusCode } }))).toBe(meaning);
});

const error = (reason: string, message: string, minute = 0) => ({
  reason,
  message,
  at: minute * 60_000,
  isError: true,
});
const information = (reason: string, message: string, minute = 0) => ({
  ...error(reason, message, minute),
  isError: false,
});
const allBenched = (minute = 0) =>
  error("allLaunchSpecsTemporarilyBlacklisted", "Several attempts have failed.", minute);

test.each([
  {
    when: "the real cause came long before the last word",
    history: [information(BENCHED, NO_IMAGE), allBenched(20)],
    want: { reason: BENCHED, canPass: false },
  },
  {
    when: "one specification is bad and another lacks capacity",
    history: [information(BENCHED, NO_IMAGE), error(INVALID, NO_CAPACITY)],
    want: { isShortage: true },
  },
  {
    when: "a bad configuration was mended before a shortage",
    history: [error(INVALID, "Bad."), error(INVALID, NO_CAPACITY, 30)],
    want: { isShortage: true, message: NO_CAPACITY },
  },
  {
    when: "the whole fleet is broken as well as short",
    history: [error("iamFleetRoleInvalid", "Bad."), error(INVALID, NO_CAPACITY, 1)],
    want: { canPass: false },
  },
  { when: "only the last word is there", history: [allBenched()], want: { canPass: true, isUnknown: true } },
])("a history in which $when", ({ history, want }) => {
  expect(causeAmong(history)).toMatchObject(want);
});

test.each([
  ["Client.InternalError", "failed-to-launch"],
  ["Client.VolumeLimitExceeded", "failed-to-launch"],
  ["Client.InstanceInitiatedShutdown", "shut-itself-down"],
  ["Client.UserInitiatedShutdown", undefined],
  ["Server.SpotInstanceTermination", undefined],
])("an instance that ended with %s: %s", (code, ending) => {
  expect(endingOf(code)).toBe(ending);
});
