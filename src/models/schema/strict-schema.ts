import type { JsonSchema } from "../types.ts";
import { isRecord } from "../wire/json.ts";
import type { SchemaDialect } from "./dialects.ts";
import { admitsNull, branchesOf, literalsOf, propertiesOf, requiredOf, resolve, typesOf } from "./nodes.ts";

/** Keywords that narrow a value without changing its shape, or that a model should know of. */
const constraint =
  /^((min|max)(imum|Length|Items)|exclusiveM(in|ax)imum|multipleOf|pattern|format|uniqueItems|default|examples)$/;
/** Keywords that shape a value in a way that no strict dialect has. */
const inexpressible =
  /^(allOf|not|if|prefixItems|contains|patternProperties|propertyNames|(min|max)Properties|dependen\w+|unevaluated\w+|\$dynamicRef)$/;
/** References are written out in place, which can multiply a small schema. */
const nodeLimit = 20_000;

class Inexpressible extends Error {}

function need(condition: unknown): asserts condition {
  if (!condition) throw new Inexpressible();
}

/** Whether some required property has values of its own in each branch, so that `oneOf` and `anyOf` agree. */
function isTagged(branches: unknown[]): boolean {
  if (!branches.every(isRecord)) return false;
  return Object.keys(propertiesOf(branches[0] ?? {})).some((key) => {
    const tags = branches.map((branch) => requiredOf(branch).includes(key) && literalsOf(propertiesOf(branch)[key]));
    return tags.every(Boolean) && new Set(tags.flat()).size === tags.flat().length;
  });
}

const typeOfLiteral = (value: unknown) => (value === null ? "null" : typeof value);

class Conversion {
  readonly #root: JsonSchema;
  readonly #dialect: SchemaDialect;
  readonly #counts = { properties: 0, optionals: 0, unions: 0, enumValues: 0 };
  #nodes = 0;
  /** The references being written out, each with the depth at which it was met. */
  readonly #openRefs = new Map([["#", 0]]);
  /** The names under `$defs` of the references that lead back to themselves. */
  readonly #recursive = new Map<string, string>();
  readonly #defs: JsonSchema = {};

  constructor(root: JsonSchema, dialect: SchemaDialect) {
    this.#root = root;
    this.#dialect = dialect;
  }

  run(): JsonSchema {
    const schema = this.#node(this.#root, 0);
    need(schema.type === "object");
    return this.#recursive.size > 0 ? { ...schema, $defs: this.#defs } : schema;
  }

  #count(what: "properties" | "optionals" | "unions" | "enumValues", more = 1): void {
    this.#counts[what] += more;
    need(this.#counts[what] <= (this.#dialect.limits[what] ?? Infinity));
  }

  #node(node: unknown, depth: number): JsonSchema {
    need(isRecord(node) && ++this.#nodes <= nodeLimit && !Object.keys(node).some((key) => inexpressible.test(key)));
    const schema = { ...this.#shape(node, depth) };
    if (schema.$ref) return schema;
    const notes = [node.description ?? schema.description ?? []].flat();
    for (const [keyword, value] of Object.entries(node)) {
      // Zod gives every integer these bounds, which tell a model nothing.
      if (!constraint.test(keyword) || Math.abs(Number(value)) === Number.MAX_SAFE_INTEGER) continue;
      if (this.#dialect.takes(keyword, value)) schema[keyword] = value;
      else notes.push(`(${keyword}: ${JSON.stringify(value)})`);
    }
    return notes.length > 0 ? { ...schema, description: notes.join(" ") } : schema;
  }

  #shape(node: JsonSchema, depth: number): JsonSchema {
    const branches = branchesOf(node);
    if (branches || node.$ref) need(!node.properties && !node.required && !node.items);
    if (typeof node.$ref === "string") return this.#reference(node.$ref, depth);
    if (branches) {
      need(!node.oneOf || (!node.anyOf && isTagged(branches)));
      this.#count("unions");
      return { anyOf: branches.map((branch) => this.#node(branch, depth)) };
    }
    const literals = literalsOf(node);
    const types = node.type ? typesOf(node) : [...new Set(literals?.map(typeOfLiteral))];
    need(types.length > 0);
    if (types.length > 1) this.#count("unions");
    const type = types.length > 1 ? types : types[0];
    if (literals) {
      need(!literals.some((literal) => typeOfLiteral(literal) === "object"));
      this.#count("enumValues", literals.length);
      return { type, enum: literals };
    }
    if (types.includes("object") || types.includes("array")) need(depth < (this.#dialect.limits.depth ?? Infinity));
    return {
      type,
      ...(types.includes("object") && this.#object(node, depth + 1)),
      ...(types.includes("array") && { items: this.#node(node.items, depth + 1) }),
    };
  }

  #object(node: JsonSchema, depth: number): JsonSchema {
    const keys = Object.keys(propertiesOf(node));
    const required = requiredOf(node);
    // Closing an object that is meant to hold keys of the model's choosing would lose them.
    need(node.additionalProperties === false || (node.additionalProperties === undefined && keys.length > 0));
    need(required.every((key) => typeof key === "string" && keys.includes(key)));
    this.#count("properties", keys.length);
    const { requiresAll } = this.#dialect;
    const properties = Object.entries(propertiesOf(node)).map(([key, property]) => {
      const schema = this.#node(property, depth);
      if (required.includes(key)) return [key, schema];
      this.#count("optionals");
      return [key, requiresAll && !admitsNull(this.#root, property) ? { anyOf: [schema, { type: "null" }] } : schema];
    });
    return {
      properties: Object.fromEntries(properties),
      required: requiresAll ? keys : required,
      additionalProperties: false,
    };
  }

  #reference(ref: string, depth: number): JsonSchema {
    const openedAt = this.#openRefs.get(ref);
    if (openedAt !== undefined) {
      need(this.#dialect.recursion && depth > openedAt);
      if (ref === "#") return { $ref: ref };
      if (!this.#recursive.has(ref)) this.#recursive.set(ref, `shape${this.#recursive.size}`);
      return { $ref: `#/$defs/${this.#recursive.get(ref)}` };
    }
    this.#openRefs.set(ref, depth);
    const schema = this.#node(resolve(this.#root, ref), depth);
    this.#openRefs.delete(ref);
    const name = this.#recursive.get(ref);
    if (name) this.#defs[name] = schema;
    return schema;
  }
}

/** The schema in a provider's strict dialect, or undefined where the dialect cannot say it. */
export function strictSchema(schema: JsonSchema, dialect: SchemaDialect): JsonSchema | undefined {
  try {
    return new Conversion(schema, dialect).run();
  } catch (error) {
    if (error instanceof Inexpressible) return undefined;
    throw error;
  }
}
