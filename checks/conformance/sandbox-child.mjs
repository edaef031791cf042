// Stands in for Lambda's Node runtime: loads the handler that the template names, and answers its parent's events.
import { pathToFileURL } from "node:url";

const [, file, name] = /^(.+)\.(\w+)$/.exec(process.argv[2]);
const loading = import(pathToFileURL(`${file}.mjs`).href);

process.on("message", async ({ id, event, context, deadline }) => {
  try {
    const handler = (await loading)[name];
    const result = await handler(event, { ...context, getRemainingTimeInMillis: () => deadline - Date.now() });
    process.send({ id, result, version: process.version });
  } catch (error) {
    process.send({ id, error: { name: error.name, message: error.message }, version: process.version });
  }
});
process.on("disconnect", () => process.exit());
