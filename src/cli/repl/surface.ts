import type { Ask } from "../../sdk/chat/chat.ts";
import type { RunEvent } from "../../sdk/events.ts";

/** Where a conversation takes place: on a terminal, or between pipes. */
export interface Surface {
  /** Aborts when the process is told to end. */
  readonly ending: AbortSignal;
  /** Absent where nobody can be asked. */
  readonly ask?: Ask;
  /** The next message or command, or undefined when there will be no more. */
  read(): Promise<string | undefined>;
  /** Shows what a command has to say. */
  say(text: string): void;
  /** Shows what is no result: progress, a warning, an error. It may come at any moment. */
  note(text: string): void;
  /** Work that Ctrl-C stops. The events of a turn go to `show`. */
  working<T>(work: (signal: AbortSignal, show: (event: RunEvent) => void) => Promise<T>): Promise<T>;
  /** The same, for one of Vera's commands, which writes to the terminal by itself. */
  lend<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T>;
  close(): void;
}
