/** The part of JSON Schema that a provider can enforce. */
export interface SchemaDialect {
  /** Whether a constraint may be sent. One that may not is put into the description, for the model to read. */
  takes(keyword: string, value: unknown): boolean;
  /** Every property must be required, so an optional one is sent as nullable. */
  requiresAll?: boolean;
  recursion?: boolean;
  limits: Partial<Record<"properties" | "optionals" | "unions" | "enumValues" | "depth", number>>;
}

const formats = new Set<unknown>([
  "date-time",
  "time",
  "date",
  "duration",
  "email",
  "hostname",
  "ipv4",
  "ipv6",
  "uuid",
]);
const bounds = new Set(["minimum", "maximum", "minItems", "maxItems"]);

const isFormat = (keyword: string, value: unknown) => keyword === "format" && formats.has(value);

export const anthropicSchemas: SchemaDialect = {
  takes: (keyword, value) => isFormat(keyword, value) || (keyword === "minItems" && (value === 0 || value === 1)),
  // The stated limit is 24 optional properties, but compiling the schema can fail from 13.
  limits: { properties: 5000, optionals: 12, unions: 16 },
};

export const openaiSchemas: SchemaDialect = {
  takes: (keyword, value) => isFormat(keyword, value) || bounds.has(keyword),
  requiresAll: true,
  recursion: true,
  limits: { properties: 5000, enumValues: 1000, depth: 10 },
};

/** For servers that compile the schema to a grammar. Patterns and string lengths are what their compilers choke on. */
export const grammarSchemas: SchemaDialect = {
  takes: (keyword) => bounds.has(keyword),
  limits: { properties: 5000 },
};
