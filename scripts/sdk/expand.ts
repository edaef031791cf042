// Runs inside a bundle, and turns what compact-errors.ts and compact-schemas.ts write back into the SDK's own forms.

type Traits = Record<string, unknown>;
type Type = number | (() => unknown);
type Member = Type | [Type] | [Type, string | number | Traits];
type Options = Record<string, unknown>;
type ErrorClass = { new (options: Options): Error; shapeId: string };

const [LIST, STRUCTURE, ERROR] = [1, 3, -3];
const EC2 = "com.amazonaws.ec2";

export function errorClasses(Base: ErrorClass, namespace: string, fault: string): (...names: string[]) => ErrorClass {
  return (name = "", ...fields) =>
    class ServiceError extends Base {
      static override shapeId = `${namespace}#${name}`;
      override name = name;
      $fault = fault;
      constructor(options: Options) {
        super({ name, $fault: fault, ...options });
        Object.setPrototypeOf(this, ServiceError.prototype);
        for (const field of fields) Object.assign(this, { [field]: options[field] });
      }
    };
}

/** The traits of most errors. `code` is what the Query protocol calls it; true if that is its name less "Exception". */
export function errorTraits(name: string, error: string, httpError?: number, code?: string | true): Traits {
  const awsQueryError = [code === true ? name.replace(/Exception$/, "") : code, httpError];
  return { ...(code && { awsQueryError }), error, ...(httpError && { httpError }) };
}

/** Registers errors that hold nothing but a message. */
export function plainErrors(
  registry: { registerError(schema: unknown[], Class: ErrorClass): void },
  messageField: string,
  fault: string,
): (Class: ErrorClass, httpError?: number, code?: string | true) => unknown[] {
  return (Class, httpError, code) => {
    const [namespace, name = ""] = Class.shapeId.split("#");
    const schema = [ERROR, namespace, name, errorTraits(name, fault, httpError, code), [messageField], [0]];
    registry.registerError(schema, Class);
    return schema;
  };
}

export function usualXmlName(member: string): string {
  return member.charAt(0).toLowerCase() + member.slice(1);
}

/** A bare type has the usual XML name, `[type, name]` has another, and `[type]` has no traits. */
export function ec2Structure(names: string[], members: Member[], ...required: number[]): unknown[] {
  const expanded = members.map((member, index) => {
    if (!Array.isArray(member)) return [member, { xmlName: usualXmlName(names[index] ?? "") }];
    const [type, traits] = member;
    return traits === undefined ? type : typeof traits === "string" ? [type, { xmlName: traits }] : member;
  });
  return [STRUCTURE, EC2, "Structure", 0, names, expanded, ...required];
}

export function ec2List(type: Type, xmlName = "item"): unknown[] {
  return [LIST, EC2, "List", 0, [type, { xmlName }]];
}
