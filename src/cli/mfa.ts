import type { AskMfaCode } from "../client/aws-account.ts";
import { SetupError } from "../client/errors.ts";
import type { Terminal } from "./terminal.ts";

/** Undefined without a terminal. It asks once: a second question would land in the middle of a command's output. */
export function mfaPrompt(terminal: Terminal): AskMfaCode | undefined {
  if (!terminal.interactive) return undefined;
  let asked = false;
  return async (device) => {
    if (asked) {
      throw new SetupError(
        "credentials",
        `AWS needs a new MFA code for ${device}. Run the command again. For longer sessions, raise the profile's duration_seconds.`,
      );
    }
    asked = true;
    const code = (await terminal.ask(`MFA code for ${device}:`)).replaceAll(" ", "");
    if (/^\d{6}$/.test(code)) return code;
    throw new SetupError("credentials", "An MFA code is six digits. Run the command again.");
  };
}
