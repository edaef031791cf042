// EC2 API reference, "Error codes". Any code not listed here is a 400.
const STATUS_BY_CODE = new Map([
  ["AuthFailure", 401],
  ["AuthFailure.ServiceLinkedRoleCreationNotPermitted", 403],
  ["UnauthorizedOperation", 403],
  ["DryRunOperation", 412],
  ["InternalError", 500],
  ["InternalFailure", 500],
  ["ServerInternal", 500],
  ["InsufficientInstanceCapacity", 500],
  ["ConcurrentUpdateException", 500],
  ["InternalServiceException", 500],
  ["RequestLimitExceeded", 503],
  ["ServiceUnavailable", 503],
  ["Unavailable", 503],
]);

/** A refusal, shaped like the error the SDK makes of it. */
export class Ec2Error extends Error {
  readonly $fault: "client" | "server";
  readonly $metadata: { httpStatusCode: number };

  constructor(code: string, message: string, status = STATUS_BY_CODE.get(code) ?? 400) {
    super(message);
    this.name = code;
    this.$fault = status >= 500 ? "server" : "client";
    this.$metadata = { httpStatusCode: status };
  }
}

/** A dial was asked for something that it cannot do. */
export class DialError extends Ec2Error {
  constructor(message: string) {
    super("DialError", message);
  }
}

/** What the SDK throws when the connection drops before an answer. */
export class LostReply extends Error {
  override readonly name = "TimeoutError";
  readonly code = "ECONNRESET";
  readonly $metadata = {};

  constructor() {
    super("socket hang up");
  }
}

export function required<T>(value: T | undefined, parameter: string): T {
  if (value === undefined || value === "") {
    throw new Ec2Error("MissingParameter", `The request must contain the parameter ${parameter}`);
  }
  return value;
}

export function invalidValue(message: string): Ec2Error {
  return new Ec2Error("InvalidParameterValue", message);
}

export function invalidConfig(message: string): Ec2Error {
  return new Ec2Error("InvalidSpotFleetRequestConfig", message);
}
