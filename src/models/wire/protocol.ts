import type { Delta, Effort, Message, ModelReply, ModelRequest, Usage } from "../types.ts";
import type { Endpoint } from "./endpoint.ts";

/** The part of a request that stays the same from turn to turn. */
export type Settings = Omit<ModelRequest, "messages" | "agent">;

/** How requests with one set of settings are written. */
export interface Layout {
  /** The body without its list of messages. */
  fields: object;
  /** The name of that list. */
  list: string;
  /** The effort that `fields` ask for, if any. */
  effort: Effort | undefined;
  /** Entries that stand in the list ahead of the conversation. */
  lead: object[];
  /** The entries for one message. They may depend on the model, but on no other setting. */
  encode(message: Message): object[];
  /**
   * Where cache breakpoints must be set by hand. `mark` is added to a message's last block, so the entry of a user
   * message must end with its list of blocks. With `moving`, which marks the latest turns too, so must a tool message's.
   */
  breakpoints?: { mark: object; moving: boolean } | undefined;
  /** For servers whose chat templates insist that user and assistant take turns. */
  joinUserMessages?: boolean | undefined;
  /** Turns a final reply in the schema that was sent into one in the schema that was asked for. */
  restore?: ((text: string) => string) | undefined;
}

export interface ReadContext {
  provider: string;
  /** The model that was asked for. */
  model: string;
  emit(type: Delta["type"], delta: string | null | undefined): void;
  restore(text: string): string;
}

/** Assembles one reply. It throws a `ModelError` for an error in the stream or a reply that must not be used. */
export interface Reader {
  /** Takes one event's data, and gives the reply once that event is the terminal one. */
  read(data: string): ModelReply | undefined;
  /** What has been reported so far. */
  usage(): Usage | undefined;
  /** Whether text, a call or reasoning, shown or not, has begun. */
  hasOutput(): boolean;
}

export interface Protocol {
  /** The endpoint's path, from that of the base URL without a final slash. */
  path(base: string): string;
  headers?: Record<string, string>;
  layout(settings: Settings, endpoint: Endpoint): Layout;
  reader(context: ReadContext): Reader;
}
