// The formats of what stands beside `spec` in a document. Unanchored, in the syntax that JavaScript and JSON Schema share.

/** The console writes an account id with hyphens. */
export const ACCOUNT_FORMAT: string = String.raw`\d{4}-?\d{4}-?\d{4}`;
export const REGION_FORMAT: string = String.raw`[a-z]{2,4}(-[a-z]+){1,3}-\d{1,2}`;
export const VARIABLE_NAME: string = String.raw`[A-Za-z_][\w-]*`;
