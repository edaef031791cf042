// Fields that many shapes have, and that OpenAPI gives no name of their own.
import { z } from "zod";

export const time = z.string().describe("An ISO 8601 time in UTC.");
export const json = z.record(z.string(), z.unknown());
export const tags = z.record(z.string(), z.string());
