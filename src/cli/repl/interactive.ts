import type { Key } from "node:readline";
import { plural } from "../../base/text.ts";
import type { Ask } from "../../sdk/chat/chat.ts";
import type { RunEvent } from "../../sdk/events.ts";
import { columns, cut, hanging } from "../layout.ts";
import { paint, safe } from "../terminal.ts";
import { askApproval } from "./approval.ts";
import { echo, longestDraft, prompt } from "./echo.ts";
import { Editor } from "./editor.ts";
import { Keyboard } from "./keyboard.ts";
import { type Footer, Screen } from "./screen.ts";
import type { Surface } from "./surface.ts";
import { TurnView } from "./turn-view.ts";

const frameMs = 60;

/** What the terminal needs of the conversation. */
export interface Companion {
  history: readonly string[];
  remember(entry: string): void;
  /** What Tab adds at the cursor, and the choices if there are several. */
  complete(beforeCursor: string): { addition: string; choices: string[] };
  status(): string | undefined;
}

/** A conversation on a terminal. The next message can be typed at any time, and whatever happens is printed above it. */
export class InteractiveSurface implements Surface {
  readonly ending: AbortSignal;
  readonly #screen = new Screen();
  readonly #keyboard = new Keyboard({
    onKey: (typed, key) => this.#onKey(typed, key),
    onPaste: (text) => {
      (this.#question?.editor ?? this.#draft).insert(text);
      this.#draw();
    },
  });
  #companion: Companion | undefined;
  #draft = new Editor();
  /** What was entered and has not been read yet. Undefined stands for Ctrl-D. */
  #entered: (string | undefined)[] = [];
  #wake = () => {};
  #work: AbortController | undefined;
  #turn: TurnView | undefined;
  #question: { editor: Editor; prompt: string; answer(line: string | undefined): void } | undefined;
  #lent = false;
  /** Notes wait here while a question or another command has the screen. */
  #held: string[] = [];
  /** Shown below the draft until the next key. */
  #hint: string | undefined;
  #timer: NodeJS.Timeout | undefined;
  #drawing: NodeJS.Immediate | undefined;

  constructor(ending: AbortSignal) {
    this.ending = ending;
    ending.addEventListener("abort", () => this.#wake());
  }

  /** Takes over the terminal. */
  open(companion: Companion): void {
    this.#companion = companion;
    this.#draft = new Editor(companion.history);
    this.#keyboard.take();
    for (const loss of ["end", "error"]) process.stdin.on(loss, () => this.#hangUp());
    process.stdout.on("resize", () => this.#draw());
    let status: string | undefined;
    this.#timer = setInterval(() => {
      const before = status;
      status = companion.status();
      if (this.#turn || status !== before) this.#draw();
    }, frameMs);
    this.#draw();
  }

  close(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
    this.#draw();
    if (this.#companion) this.#keyboard.release();
  }

  async read(): Promise<string | undefined> {
    while (this.#entered.length === 0 && !this.ending.aborted) await new Promise<void>((wake) => (this.#wake = wake));
    const text = this.ending.aborted ? undefined : this.#entered.shift();
    if (text !== undefined) this.say(echo(text));
    return text;
  }

  say = (text: string): void => this.#draw([text]);

  note(text: string): void {
    this.#held.push(text);
    this.#draw();
  }

  async working<T>(work: (signal: AbortSignal, show: (event: RunEvent) => void) => Promise<T>): Promise<T> {
    const turn = new TurnView();
    const show = (event: RunEvent) => {
      const rows = turn.take(event);
      if (rows.length > 0) this.#draw(rows);
    };
    this.#turn = turn;
    try {
      return await this.#stoppable((signal) => work(signal, show));
    } finally {
      this.#turn = undefined;
      this.#draw(turn.finish());
    }
  }

  async lend<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    this.#lent = true;
    this.#draw();
    try {
      return await this.#stoppable(work);
    } finally {
      this.#lent = false;
      this.#draw();
    }
  }

  ask: Ask = async (request, grant) => {
    const { signal } = request;
    // Until the question is on the screen, keys go to the draft.
    await this.#keyboard.stillness(signal);
    if (signal.aborted) return undefined;
    this.#turn?.asked(request.detail);
    return askApproval(request, grant, this.say, (prompt) => this.#readAnswer(prompt, signal));
  };

  #readAnswer(prompt: string, withdrawn: AbortSignal): Promise<string | undefined> {
    return new Promise((resolve) => {
      const withdraw = () => answer(undefined);
      const answer = (line: string | undefined) => {
        withdrawn.removeEventListener("abort", withdraw);
        this.#question = undefined;
        this.say(prompt + (line ?? paint("dim", "No answer was given here.")));
        resolve(line);
      };
      this.#question = { editor: new Editor(), prompt, answer };
      withdrawn.addEventListener("abort", withdraw);
      if (withdrawn.aborted) withdraw();
      this.#draw();
    });
  }

  async #stoppable<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    this.#work = new AbortController();
    try {
      return await work(AbortSignal.any([this.#work.signal, this.ending]));
    } finally {
      this.#work = undefined;
    }
  }

  #onKey(typed: string | undefined, key: Key): void {
    const editor = this.#question?.editor ?? this.#draft;
    const control = key.ctrl && key.name;
    this.#hint = undefined;
    if (control === "c") this.#interrupt();
    else if (control === "d" && editor.text === "") this.#enter(undefined);
    else if (control === "z") this.#offScreen(() => this.#keyboard.suspend());
    else if (control === "l") this.#offScreen(() => process.stdout.write("\x1b[H\x1b[2J"));
    else if (key.name === "tab") this.#complete();
    else {
      const text = editor.press(typed, key);
      if (text !== undefined && this.#question) this.#question.answer(text);
      else if (text?.trim()) this.#enter(text);
    }
    // A burst of keys is drawn once.
    clearImmediate(this.#drawing);
    this.#drawing = setImmediate(() => this.#draw());
  }

  #enter(text: string | undefined): void {
    if (this.#question) return;
    if (text !== undefined) this.#companion?.remember(text);
    this.#entered.push(text);
    this.#wake();
  }

  #interrupt(): void {
    if (this.#work) {
      this.#work.abort();
      const unsent = this.#entered.splice(0).filter((text) => text !== undefined);
      if (unsent.length > 0)
        this.#hint = `${plural(unsent.length, "queued message")} not sent, but kept in the history.`;
    } else if (this.#draft.text) this.#draft.clear();
    else this.#hint = "To leave, press Ctrl-D or type /exit.";
  }

  #hangUp(): void {
    this.#work?.abort();
    this.#entered = [undefined];
    this.#wake();
  }

  #offScreen(action: () => void): void {
    this.#screen.draw([], undefined);
    action();
  }

  #complete(): void {
    if (this.#question || !this.#companion) return;
    const { addition, choices } = this.#companion.complete(this.#draft.beforeCursor);
    this.#draft.insert(addition);
    if (choices.length > 1) this.#hint = safe(choices.slice(0, 200).join("  "));
  }

  #draw(lines: readonly string[] = []): void {
    const height = Math.max((process.stdout.rows || 24) - 1, 4);
    const notes = this.#question || this.#lent ? [] : this.#held.splice(0);
    const footer = this.#timer && (this.#question || !this.#lent) ? this.#controls(height) : undefined;
    const room = Math.max(height - (footer?.rows.length ?? 0), 1);
    const { done = [], live = [] } = this.#turn?.frame(room) ?? {};
    this.#screen.draw([...lines, ...notes, ...done], footer && below(live, footer, height));
  }

  #controls(height: number): Footer {
    const width = columns();
    const most = Math.min(longestDraft, Math.ceil(height / 3));
    if (this.#question) return this.#question.editor.view(this.#question.prompt, width, most);
    const queued = this.#entered.length;
    const lines = this.#draft.text.split("\n").length;
    const status = [
      lines > most && `${lines} lines`,
      this.#work && queued > 0 && `${queued} queued`,
      this.#companion?.status(),
    ].filter(Boolean);
    const hint = this.#hint ? hanging("  ", this.#hint).split("\n") : [];
    const { rows, cursor } = this.#draft.view(prompt, width, most);
    const above = ["", ...(this.#turn ? [cut(this.#turn.activity(), width)] : [])];
    const under = [
      ...(hint.length > most ? [...hint.slice(0, most - 1), "  …"] : hint),
      ...(status.length > 0 ? [cut(`  ${safe(status.join(" · "))}`, width)] : []),
    ];
    return {
      rows: [...above, ...rows, ...under.map((row) => paint("dim", row))],
      cursor: { ...cursor, row: above.length + cursor.row },
    };
  }
}

/** What scrolls off the screen cannot be redrawn, so only as much of `live` is shown as fits. */
function below(live: readonly string[], { rows, cursor }: Footer, height: number): Footer {
  const shown = live.slice(Math.max(live.length + rows.length - height, 0));
  const width = columns();
  return {
    rows: [...shown.map((row) => cut(row.replaceAll("\t", "    ").slice(0, 20 * width), width)), ...rows],
    cursor: { ...cursor, row: shown.length + cursor.row },
  };
}
