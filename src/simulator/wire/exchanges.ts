// The protocols that share the simulator's port.
import type { IncomingMessage } from "node:http";
import { checkAction, isAction } from "../actions/index.ts";
import type { Action, Input } from "../api.ts";
import { Ec2Error } from "../errors.ts";
import type { Simulator } from "../types.ts";
import { answerControl, controlNameIn, isView } from "./control-route.ts";
import { readForm } from "./form.ts";
import { readJson, writeJson, writeJsonError } from "./json.ts";
import { type Dialect, operationOf } from "./operations.ts";
import { writeAnswer, writeError } from "./xml.ts";

/** One request's protocol: how to answer it, and how to say no. */
export interface Exchange {
  contentType: string;
  /** It changes nothing, so a GET will do. */
  readOnly?: boolean;
  answer(body: string): string;
  refuse(error: Ec2Error): string;
}

function queryExchange(simulator: Simulator, requestId: string): Exchange {
  let dialect: Dialect = "ec2";
  return {
    contentType: "text/xml;charset=UTF-8",
    answer(body): string {
      const form = new URLSearchParams(body);
      const action = form.get("Action") ?? "";
      checkAction(action);
      const operation = operationOf(action);
      if (!operation.query) throw new Ec2Error("InvalidAction", `The action ${action} takes the JSON protocol.`);
      dialect = operation.query.dialect;
      const output = simulator.call(action, readForm(form, operation, dialect) as Input<Action>);
      return writeAnswer(action, operation, output, requestId);
    },
    refuse: (error) => writeError(dialect, error, requestId),
  };
}

function jsonExchange(simulator: Simulator, target: string, contentType = ""): Exchange {
  return {
    contentType: `application/x-amz-json-${contentType.endsWith("1.0") ? "1.0" : "1.1"}`,
    answer(body): string {
      const action = target.slice(target.indexOf(".") + 1);
      if (!isAction(action) || target !== `${operationOf(action).jsonTarget}.${action}`) {
        throw new Ec2Error("UnknownOperationException", `The simulator has no operation ${target}.`);
      }
      return writeJson(simulator.call(action, readJson(body, operationOf(action)) as Input<Action>));
    },
    refuse: writeJsonError,
  };
}

function controlExchange(simulator: Simulator, name: string): Exchange {
  return {
    contentType: "application/json",
    readOnly: isView(name),
    answer: (body) => JSON.stringify(answerControl(simulator, name, body)),
    refuse: ({ message }) => JSON.stringify({ error: message }),
  };
}

export function exchangeFor(simulator: Simulator, { url, headers }: IncomingMessage, requestId: string): Exchange {
  const name = controlNameIn(url);
  if (name !== undefined) return controlExchange(simulator, name);
  const target = headers["x-amz-target"];
  if (target) return jsonExchange(simulator, String(target), headers["content-type"]);
  return queryExchange(simulator, requestId);
}
