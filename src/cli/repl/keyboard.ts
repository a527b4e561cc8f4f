import { emitKeypressEvents, type Key } from "node:readline";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";

const { stdin, stdout } = process;

/** How long the keyboard must be still before a question appears. */
const quietMs = 250;

interface Listener {
  onKey(typed: string | undefined, key: Key): void;
  onPaste(text: string): void;
}

/** The terminal in raw mode, with bracketed paste. It is put back however the process exits. */
export class Keyboard {
  readonly #listener: Listener;
  #pasted: string[] | undefined;
  #presses = 0;

  constructor(listener: Listener) {
    this.#listener = listener;
    emitKeypressEvents(stdin);
  }

  take(): void {
    stdin.setRawMode(true).on("keypress", this.#onKeypress).resume();
    stdout.write("\x1b[?2004h");
    process.on("exit", this.release);
  }

  release = (): void => {
    process.off("exit", this.release);
    stdout.write("\x1b[?2004l");
    stdin.off("keypress", this.#onKeypress).setRawMode(false).pause();
  };

  /** What Ctrl-Z does outside raw mode. It returns when the shell lets the job go on. */
  suspend(): void {
    this.release();
    process.kill(0, "SIGTSTP");
    this.take();
  }

  /** Resolves once all that was typed ahead has been delivered, and nothing more is coming. */
  async stillness(signal: AbortSignal): Promise<void> {
    for (let seen = -1; seen < this.#presses && !signal.aborted; await sleep(quietMs).then(() => setImmediate()))
      seen = this.#presses;
  }

  readonly #onKeypress = (typed: string | undefined, key: Key): void => {
    const pasted = this.#pasted;
    this.#presses++;
    if (key.name === "paste-start") this.#pasted ??= [];
    else if (key.name === "paste-end") {
      this.#pasted = undefined;
      this.#listener.onPaste(pasted?.join("") ?? "");
    } else if (pasted) pasted.push(key.sequence ?? "");
    else this.#listener.onKey(typed, key);
  };
}
