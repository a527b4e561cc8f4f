/** What a server added to a reply and wants back, in the fields in which it came. */
export interface Native {
  message?: {
    reasoning_content?: string;
    reasoning?: string;
    reasoning_details?: ReasoningDetail[];
    extra_content?: unknown;
  };
  /** One for each call, where any has a signature. */
  calls?: { extra_content?: unknown }[];
}

/** OpenRouter's form for any provider's reasoning. */
export interface ReasoningDetail {
  type: string;
  index?: number;
  text?: string;
  summary?: string;
  signature?: string | null;
}

/** Text and summaries arrive in fragments, and the signature after them. Encrypted details arrive whole. */
export function mergeDetail(details: ReasoningDetail[], fragment: ReasoningDetail): void {
  const last = details.at(-1);
  const field = fragment.type === "reasoning.text" ? "text" : fragment.type === "reasoning.summary" && "summary";
  const startsAnother = last?.signature && fragment.text;
  if (!field || last?.type !== fragment.type || last.index !== fragment.index || startsAnother) {
    details.push(fragment);
    return;
  }
  const joined = (last[field] ?? "") + (fragment[field] ?? "");
  Object.assign(last, Object.fromEntries(Object.entries(fragment).filter(([, value]) => value)), { [field]: joined });
}
