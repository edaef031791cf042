// On its own, so that the published client types do not reach the AWS SDK's.
export type Kind = "fleet" | "instance";
