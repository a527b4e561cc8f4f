/** The service behind an AI SDK provider. */
interface Host {
  /** The name before the slash in `provider/id`. */
  name: string;
  /** Its id in the price data, where no preset gives one. */
  pricedAs?: string;
  /** Where the provider's package looks for credentials. */
  keyVariables: string[];
}

const known: [RegExp, Host][] = [
  [
    /^(amazon-)?bedrock/,
    {
      name: "bedrock",
      pricedAs: "aws",
      keyVariables: ["AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_BEARER_TOKEN_BEDROCK"],
    },
  ],
  [
    /^(google\.?)?vertex/i,
    { name: "vertex", pricedAs: "google", keyVariables: ["GOOGLE_VERTEX_API_KEY", "GOOGLE_PRIVATE_KEY"] },
  ],
  [/^google\./, { name: "gemini", keyVariables: ["GOOGLE_GENERATIVE_AI_API_KEY"] }],
];

/** The price data matches names loosely, and would give `my-openai-proxy` OpenAI's prices. */
const pricedByName = ["azure", "cerebras", "cohere", "fireworks", "groq", "mistral", "xai"];

/** Reads the `provider` of an AI SDK model, such as `anthropic.messages` or `google.vertex.chat`. */
export function hostOf(provider: string): Host {
  const [name = provider] = provider.split(".");
  return (
    known.find(([pattern]) => pattern.test(provider))?.[1] ?? {
      name,
      ...(pricedByName.includes(name) && { pricedAs: name }),
      keyVariables: [`${name.toUpperCase().replace(/\W/g, "_")}_API_KEY`],
    }
  );
}
