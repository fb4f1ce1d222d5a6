// The full screen: a transcript that scrolls as a shell's does, and below it all that still changes.
import { Exit } from '../../../shared/error.ts';
import { History } from '../../app/typed-history.ts';
import { dim, tint } from '../../view/colour.ts';
import { rewindAsking } from '../commands/rewind.ts';
import { Display, matchesKey, pastedForms, type Editor } from '../pi.ts';
import type { Answer, Block, Question, Screen } from '../screen.ts';
import type { Session } from '../session.ts';
import { cut, editable, flat } from '../views/layout.ts';
import { errorView, typedView } from '../views/messages.ts';
import { asksForImage } from './clipboard.ts';
import { completion } from './completion.ts';
import { Dialog } from './dialog.ts';
import { Draft } from './draft.ts';
import { Picker } from './picker.ts';
import { Search } from './search.ts';
import { FRAME_MS, liveLines, statusLines, type Fullness } from './status.ts';
import { Transcript } from './transcript.ts';

/** A question opens only after this long without a key, so that none meant for something else can answer it. */
const TYPING_PAUSE_MS = 700;
/** The editor cannot lay out a wide character in less. */
const LEAST_WIDTH = 8;
const RECALLED = 100;
/** Two that come within a few milliseconds arrive as one key. */
const ESC_ESC = '\x1b\x1b';

export class Tui implements Screen {
  readonly session: Session;
  readonly #history: History;
  readonly #draft: Draft;
  readonly #transcript = new Transcript();
  #display: Display | undefined;
  #dialog: Dialog | Picker | undefined;
  /** The last question that got the keyboard. */
  #opened: Dialog | Picker | undefined;
  #search: Search | undefined;
  #typedAt = -Infinity;
  /** The last key, if it does more when it is struck again. */
  #armed: 'ctrl+c' | 'escape' | undefined;
  #isParting = false;
  /** Resolves when no other program has the terminal. */
  #away: Promise<unknown> = Promise.resolve();
  #context = { key: '', percent: 0, window: 0 };

  constructor(createSession: (screen: Screen) => Session) {
    this.session = createSession(this);
    this.#draft = new Draft(this.session, () => this.#display?.editor);
    this.#history = new History(this.session.workspace, (error) => this.show(errorView(error)));
  }

  /** Resolves when the user has left, with the terminal as it was found. */
  async run(begin: () => Promise<void>): Promise<void> {
    const restore = (): void => this.#display?.stop();
    process.on('exit', restore);
    // A lane may ask while the session is idle, and only a new frame opens a question that waits.
    const ticker = setInterval(() => (this.session.work || this.#dialog) && this.refresh(), FRAME_MS);
    this.#open();
    void begin();
    await this.session.left;
    // Up finds it in the next session.
    this.#history.add(this.#draft.aside);
    await this.session.close();
    await this.#away;
    clearInterval(ticker);
    await Promise.all([this.#part(), this.#history.close()]);
    process.off('exit', restore);
  }

  show(block: Block, isJoined = false): void {
    this.#transcript.add(block, isJoined);
    this.refresh();
  }

  echo(text: string): void {
    this.show(typedView(text));
  }

  ask(question: Question, signal: AbortSignal): Promise<Answer> {
    return new Promise((resolve) => {
      const backOut = (): void => answer(undefined);
      const answer = (given: Answer): void => {
        if (this.#dialog !== dialog) return;
        signal.removeEventListener('abort', backOut);
        this.#dialog = undefined;
        // An Enter that is held, or struck twice, must not answer the next question too.
        this.#typedAt = performance.now();
        this.refresh();
        resolve(given);
      };
      signal.addEventListener('abort', backOut);
      const dialog = new (question.isSearched ? Picker : Dialog)(question, answer);
      this.#dialog = dialog;
      this.refresh();
    });
  }

  refresh(): void {
    this.#display?.refresh();
  }

  offer(text: string): void {
    this.#draft.prepend(text);
  }

  clear(): void {
    this.#transcript.clear();
    this.#display?.reprint();
  }

  /** One program at a time: a queued command's turn may come while the user's editor is open. */
  handOver<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#away.then(async () => {
      await this.#part();
      this.#transcript.clear();
      try {
        return await work();
      } finally {
        // The last keys for that program must not answer a question that came meanwhile.
        if (this.#dialog) [this.#typedAt, this.#opened] = [performance.now(), undefined];
        this.#open();
      }
    });
    this.#away = result.catch(() => {});
    return result;
  }

  /** The question that has the keyboard. */
  get #asking(): Dialog | Picker | undefined {
    if (!this.#dialog || performance.now() - this.#typedAt < TYPING_PAUSE_MS) return undefined;
    if (this.#opened !== this.#dialog && (this.#search || this.#display?.editor.getText()))
      this.#dialog.distrustTyping();
    return (this.#opened = this.#dialog);
  }

  #open(): void {
    const { session } = this;
    this.#isParting = false;
    this.#display = new Display({
      draw: (width, height) => this.#draw(width, height),
      press: (data) => this.#press(data),
      completion: completion(session),
    });
    const { editor } = this.#display;
    for (const line of this.#history.lines.slice(-RECALLED)) editor.addToHistory(editable(line));
    editor.onSend((text) => this.#submit(editor, text, false));
    this.#draft.restore();
  }

  /** Only the transcript stays behind. */
  async #part(): Promise<void> {
    this.#isParting = true;
    this.refresh();
    await this.#display?.settle();
    this.#draft.keep();
    this.#display?.stop();
    this.#display = undefined;
  }

  #draw(width: number, height: number): string[] {
    const editor = this.#display?.editor;
    const past = this.#transcript.lines(width);
    if (this.#isParting || !editor || width < LEAST_WIDTH) return [...past];
    const controls = (this.#asking ?? this.#search)?.lines(width) ?? this.#editorLines(editor, width);
    const live = liveLines(this.session, width, height - controls.length, this.#dialog !== undefined);
    return past.concat([...live, ...controls].map((line) => cut(line, width)));
  }

  #editorLines(editor: Editor, width: number): string[] {
    const { aside } = this.#draft;
    const lines = [
      ...(aside === '' ? [] : [dim(`  aside (ctrl+s): ${flat(aside)}`)]),
      ...editor.render(width),
    ];
    if (editor.isShowingAutocomplete()) return lines;
    const hint = this.#hint(editor);
    return [...lines, ...(hint ? [hint] : statusLines(this.session, this.#fullness(), width))];
  }

  /** It takes the place of the status line. */
  #hint(editor: Editor): string | undefined {
    const { work, steering } = this.session;
    if (this.#dialog) return tint('yellow', 'A question waits for you to pause.');
    if (this.#armed === 'ctrl+c') return dim('Press Ctrl+C again to leave.');
    if (this.#armed === 'escape') return dim('Press Esc again to rewind.');
    const canSteer = work && steering.conversation && /^[^/!]/.test(editor.getText());
    if (this.#draft.wasWaiting && work)
      return dim(`${canSteer ? 'enter steers · tab queues' : 'enter queues'} · ctrl+c withdraws it`);
    return canSteer ? dim('enter steers the model · tab queues it') : undefined;
  }

  /** Counting walks the whole conversation, so it is done only when that has changed. */
  #fullness(): Fullness | undefined {
    const conversation = this.session.steering.conversation ?? this.session.chat?.conversation;
    if (!conversation) return undefined;
    const key = [conversation.run.id, conversation.run.entries.length, conversation.model.id].join();
    if (key !== this.#context.key) {
      const { used, window } = conversation.context;
      this.#context = { key, window, percent: Math.round((100 * used) / window) };
    }
    return this.#context;
  }

  #submit(editor: Editor, text: string, waits: boolean): void {
    editor.addToHistory(text);
    this.#history.add(text);
    // A command's own list opens at once.
    if (!this.session.work && text.startsWith('/')) this.#typedAt = -Infinity;
    const done = this.session.submit(text, { waits });
    // A command may ask a question or fill the editor, and a draft would be in its way.
    if (text.startsWith('/')) void done.then(() => this.#draft.bringBack());
    else this.#draft.bringBack();
  }

  #press(data: string): void {
    const editor = this.#display?.editor;
    if (!editor) return;
    this.session.pastes.push(...pastedForms(data));
    // A question that has not been drawn yet takes no key.
    const dialog = this.#opened === this.#dialog ? this.#opened : undefined;
    const armed = this.#armed;
    this.#armed = undefined;
    if (matchesKey(data, 'ctrl+o')) {
      this.#transcript.toggleFolds();
      this.#display?.reprint();
    } else if (dialog) dialog.press(data);
    else if (matchesKey(data, 'ctrl+c') && !this.#search) this.#cancel(armed === 'ctrl+c');
    else if (
      !this.#search &&
      !editor.isShowingAutocomplete() &&
      (matchesKey(data, 'escape') || data === ESC_ESC)
    )
      this.#escape(armed === 'escape' || data === ESC_ESC);
    else if (this.#search || !this.#command(editor, data)) {
      this.#typedAt = performance.now();
      if (this.#search) this.#search.press(data);
      else editor.handleInput(data);
    }
  }

  /** Ctrl+C stops the work; failing that it empties the editor; and twice in a row it leaves. */
  #cancel(isSecond: boolean): void {
    const { session } = this;
    if (isSecond && session.work) process.exit(Exit.interrupted);
    if (isSecond) return session.leave();
    if (this.#draft.wasWaiting) return this.#draft.drop();
    if (session.work && !session.work.controller.signal.aborted) return session.interrupt();
    if (session.work || this.#draft.text === '') this.#armed = 'ctrl+c';
    else this.#draft.drop();
  }

  /** Esc stops the work; and twice in a row, with no work and no draft, it rewinds. */
  #escape(isSecond: boolean): void {
    const { session } = this;
    if (session.work) return session.interrupt();
    if (this.#draft.text !== '') return;
    if (!isSecond) this.#armed = 'escape';
    else {
      this.#typedAt = -Infinity;
      void session.start((signal) => rewindAsking(session, signal));
    }
  }

  /** Whether the key was the screen's own, and not the editor's. */
  #command(editor: Editor, data: string): boolean {
    const { session } = this;
    const draft = this.#draft;
    const whole = draft.text;
    const text = whole.trim();
    const isBusy = session.work !== undefined && !editor.isShowingAutocomplete();
    if (matchesKey(data, 'alt+up') || (matchesKey(data, 'up') && whole === '')) return draft.takeBack();
    if (matchesKey(data, 'shift+tab')) session.cycleMode();
    else if (matchesKey(data, 'ctrl+d') && text === '' && !session.work) session.leave();
    else if (matchesKey(data, 'ctrl+l')) this.#display?.reprint();
    else if (matchesKey(data, 'ctrl+r')) this.#startSearch(editor);
    else if (matchesKey(data, 'ctrl+s')) draft.swapWithAside();
    else if (matchesKey(data, 'ctrl+g') && !session.isInEditor) void draft.editElsewhere();
    else if (asksForImage(data)) void draft.pasteImage();
    else if (matchesKey(data, 'ctrl+z') && process.platform !== 'win32')
      void this.handOver(async () => process.kill(0, 'SIGTSTP'));
    else if (matchesKey(data, 'tab') && isBusy && /^[^/!]/.test(text)) {
      editor.setText('');
      this.#submit(editor, whole, true);
    } else return false;
    return true;
  }

  #startSearch(editor: Editor): void {
    this.#search = new Search(this.#history.lines, (found) => {
      this.#search = undefined;
      if (found !== undefined) editor.setText(editable(found));
    });
  }
}
