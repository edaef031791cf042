/** The deployment did not happen. The message says why, and what to do. */
export class DeployError extends Error {
  override name = "DeployError";
}
