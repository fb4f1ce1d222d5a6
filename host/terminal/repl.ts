// The session in plain lines, for a pipe, a screen reader or a terminal that cannot do more.
import { clearLine, createInterface, cursorTo, type Interface } from 'node:readline';
import { Writable } from 'node:stream';
import { PASTE_GAP_MS } from '../../shared/duration.ts';
import { Silence } from '../../shared/silence.ts';
import { History } from '../app/typed-history.ts';
import { bold } from '../view/colour.ts';
import { describeMeasuring } from '../view/measuring.ts';
import { argumentsFor } from './arguments.ts';
import { choiceFor, matching, type Answer, type Block, type Question, type Screen } from './screen.ts';
import type { Session } from './session.ts';
import { clean, flat, paragraph } from './views/layout.ts';
import { callTitle, errorView } from './views/messages.ts';

const PIPED_WIDTH = 120;
const MEASURING_EVERY_MS = 5000;
const WORK_EVERY_MS = 2000;
const MOST_LISTED = 20;

/** The prompt or a question, while it waits for a line. */
interface Reader {
  prompt: string;
  question: Question | undefined;
  give(text: string | undefined): void;
}

export class Repl implements Screen {
  readonly session: Session;
  readonly #isTyped = process.stdin.isTTY;
  readonly #history: History | undefined;
  /** Read, and not yet taken. Piped lines wait here, each for the one before it to be done. */
  readonly #unread: string[] = [];
  /** What was last said of each subject, and when. */
  readonly #told = new Map<string, { state: string; at: number }>();
  #lines: Interface | undefined;
  /** Both may wait at once, since a lane outlasts the work that started it. */
  readonly #readers: { prompt?: Reader; question?: Reader } = {};
  /** The lines of what may be a paste, and who was reading when it began. */
  #paste: { lines: string[]; reader: Reader | undefined; end?: Silence } | undefined;
  #isMuted = false;
  #hasEnded = false;

  constructor(createSession: (screen: Screen) => Session) {
    this.session = createSession(this);
    if (this.#isTyped)
      this.#history = new History(this.session.workspace, (error) => this.show(errorView(error)));
  }

  async run(begin: () => Promise<void>): Promise<void> {
    const { session } = this;
    const left = new AbortController();
    void session.left.then(() => left.abort());
    const ticker = setInterval(() => this.#tellWork(), WORK_EVERY_MS).unref();
    this.#open();
    await begin();
    while (!left.signal.aborted) {
      if (session.next !== '') this.#tell('next', session.next, `Next: ${session.next}`);
      this.#write(['']);
      const line = await this.#read(
        `moss (${session.policy.mode}${session.mainChat ? ', tangent' : ''})> `,
        left.signal,
      );
      if (line === undefined) break;
      this.#history?.add(line);
      await session.submit(line);
    }
    clearInterval(ticker);
    await session.close();
    this.#close();
    await this.#history?.close();
    // A script must not take a failed check for a success.
    if (!this.#isTyped) process.exitCode = session.exitCode;
  }

  show(block: Block, isJoined = false): void {
    const lines = block(process.stdout.columns || PIPED_WIDTH, false);
    // News that comes while the prompt waits goes above it, and what was typed stays.
    const prompt = this.#reader && this.#lines?.terminal && !this.#isMuted ? this.#lines : undefined;
    if (prompt) {
      cursorTo(process.stdout, 0);
      clearLine(process.stdout, 0);
    }
    this.#write(isJoined ? lines : ['', ...lines]);
    prompt?.prompt(true);
  }

  /** The line stands on the screen as it was typed. */
  echo(): void {}

  async ask(question: Question, signal: AbortSignal): Promise<Answer> {
    try {
      return await (question.isSearched ? this.#search(question, signal) : this.#choose(question, signal));
    } finally {
      this.#serve();
    }
  }

  refresh(): void {
    // A line here would tear the question that is being answered.
    if (this.#reader) return;
    const { progress, boards, running } = this.session.feed;
    const [id, call] = [...running].at(-1) ?? [];
    // Only a command is likely to take a while.
    if (id !== undefined && call?.name.endsWith('exec')) this.#tell('call', id, `… ${callTitle(call)}`);
    if (progress.phase) this.#tell('phase', progress.phase, `▸ ${progress.phase}`);
    for (const state of boards.values()) {
      if (state.stage === 'done') continue;
      const news = `${state.stage} ${state.link}`;
      this.#tell(`board ${state.device}`, news, describeMeasuring(state, false), MEASURING_EVERY_MS);
    }
  }

  offer(text: string): void {
    this.show(paragraph(`To send again: ${text}`, 'dim'));
  }

  clear(): void {
    this.#told.clear();
  }

  async handOver<T>(work: () => Promise<T>): Promise<T> {
    if (!this.#isTyped) return work();
    this.#close();
    try {
      return await work();
    } finally {
      this.#open();
    }
  }

  /** Who gets the next line. */
  get #reader(): Reader | undefined {
    return this.#readers.question ?? this.#readers.prompt;
  }

  async #choose(question: Question, signal: AbortSignal): Promise<Answer> {
    const { title, subject, choices, ownWords, isSecret = false } = question;
    const options = choices.map(
      ({ label, key }, index) => `  ${index + 1}${key ? ` or ${key}` : ''}. ${flat(label)}`,
    );
    const other = ownWords && choices.length > 0 ? [`  Or type your own words: ${ownWords}`] : [];
    this.show((width) => [bold(clean(title)), ...(subject?.(width, false) ?? []), ...options, ...other]);
    for (;;) {
      // What was half typed before the question is no answer to it.
      const isFragment = this.#isTyped && Boolean(this.#lines?.line);
      const line = await this.#read('answer> ', signal, question);
      if (line === undefined || isSecret) return line;
      const typed = line.trim();
      const index = isFragment || line.includes('\n') ? undefined : choiceFor(question, typed);
      if (index !== undefined) return index;
      if (!this.#isTyped && (/^[/!]/.test(typed) || !(ownWords || choices.length === 0))) {
        // The script did not expect this question, and its line is meant for the prompt.
        this.#unread.unshift(line);
        return undefined;
      }
      if (choices.length === 0 || (ownWords && /\D/.test(typed))) return typed;
      if (typed === '' && !ownWords) return undefined;
      this.#write([`Answer with a number from 1 to ${choices.length}.`]);
    }
  }

  /** Words narrow the list, and a number picks from it. */
  async #search(question: Question, signal: AbortSignal): Promise<Answer> {
    const { title, choices } = question;
    for (let typed = ''; ;) {
      const found = matching(choices, typed);
      const listed = found.slice(0, MOST_LISTED);
      const options = listed.map((index, at) => {
        const { label = '', aside = '' } = choices[index] ?? {};
        return `  ${at + 1}. ${flat(label)}${aside && ` (${flat(aside)})`}`;
      });
      const hint = `  ${listed.length} of ${choices.length}. Type a number, or words to search for.`;
      this.#write(['', bold(clean(title)), ...options, hint]);
      const line = await this.#read('answer> ', signal, question);
      typed = line?.trim() ?? '';
      if (line === undefined || typed === '') return undefined;
      const picked = /^\d+$/.test(typed) ? listed[Number(typed) - 1] : undefined;
      if (picked !== undefined) return picked;
      if (!this.#isTyped && (/^[/!]/.test(typed) || matching(choices, typed).length === 0)) {
        this.#unread.unshift(line);
        return undefined;
      }
    }
  }

  #complete(line: string): [string[], string] {
    const { session } = this;
    if (/\s/.test(line))
      return [argumentsFor(session, line).map(({ word }) => word), line.replace(/^.*\s/, '')];
    const names = session.commands.flatMap(({ name, isUnlisted }) => (isUnlisted ? [] : `/${name}`));
    return [names.filter((name) => name.startsWith(line)), line];
  }

  #write(lines: string[]): void {
    if (lines.length > 0) process.stdout.write(`${lines.join('\n')}\n`);
  }

  #tell(subject: string, state: string, text: string, againAfterMs = Infinity): void {
    const last = this.#told.get(subject);
    if (last?.state === state && performance.now() - last.at < againAfterMs) return;
    this.#told.set(subject, { state, at: performance.now() });
    this.show(paragraph(text, 'dim'), true);
  }

  /** Plain lines cannot be redrawn, so work that takes a while gets a line now and then, if it has moved. */
  #tellWork(): void {
    const { work, feed } = this.session;
    if (this.#reader || !work || performance.now() - work.startedAt < WORK_EVERY_MS) return;
    const last = feed.printed.at(-1);
    if (last !== undefined) this.#tell('output', last, `│ ${last}`);
    for (const [id, { name, doing, printed }] of feed.lanes) {
      const text = flat(`→ ${name}: ${doing}${printed ? ` │ ${printed}` : ''}`);
      this.#tell(`lane ${id}`, text, text);
    }
  }

  #open(): void {
    const { session } = this;
    const output = new Writable({
      write: (chunk: Buffer, _encoding, done) => {
        if (!this.#isMuted) process.stdout.write(chunk);
        done();
      },
    });
    const lines = createInterface({
      input: process.stdin,
      output: Object.defineProperty(output, 'columns', { get: () => process.stdout.columns }),
      terminal: this.#isTyped && process.stdout.isTTY,
      history: this.#history?.lines.toReversed(),
      completer: (line: string) => this.#complete(line),
    });
    lines.on('history', (history: string[]) => this.#isMuted && history.shift());
    lines.on('SIGINT', () => {
      this.#paste = undefined;
      if (session.work) session.interrupt();
      else session.leave();
    });
    lines.on('line', (line) => {
      if (this.#isTyped) this.#gather(line);
      else if (this.#reader) this.#reader.give(line);
      else this.#unread.push(line);
    });
    lines.on('close', () => {
      this.#hasEnded = this.#lines === lines;
      if (!this.#hasEnded) return;
      this.#deliver();
      for (const reader of [this.#readers.question, this.#readers.prompt]) reader?.give(undefined);
    });
    this.#lines = lines;
  }

  #close(): void {
    const lines = this.#lines;
    this.#lines = undefined;
    lines?.close();
  }

  /** A paste is one message or one answer, however many lines it has. An unfinished last line waits for Enter. */
  #gather(line: string): void {
    const paste = (this.#paste ??= { lines: [], reader: this.#reader });
    paste.lines.push(line);
    paste.end?.cancel();
    paste.end = new Silence(PASTE_GAP_MS, () => this.#lines?.line || this.#deliver());
  }

  #deliver(): void {
    const paste = this.#paste;
    this.#paste = undefined;
    // An answer to a question that is gone may be a password.
    if (!paste || (paste.reader?.question && paste.reader !== this.#reader)) return;
    const text = paste.lines.join('\n');
    if (paste.lines.length > 1) this.session.pastes.push(text.trim());
    // What was begun before a question is no answer to it.
    const reader = paste.reader?.question ? paste.reader : this.#readers.prompt;
    if (reader) reader.give(text);
    else if (this.session.work) void this.session.submit(text);
    else this.#unread.push(text);
  }

  /** Shows whose turn it is to read, and gives it a line that has been waiting. */
  #serve(): void {
    const reader = this.#reader;
    // To draw the line again would show the secret that is being typed.
    if (!reader || this.#isMuted) return;
    if (this.#hasEnded) process.stdout.write(reader.prompt);
    else {
      this.#lines?.setPrompt(reader.prompt);
      this.#lines?.prompt(true);
    }
    this.#isMuted = reader.question?.isSecret ?? false;
    // A script answers ahead. What a person typed ahead waits for the prompt.
    const isAhead = !(reader.question && this.#isTyped) && this.#unread.length > 0;
    if (isAhead) reader.give(this.#unread.shift());
    else if (this.#hasEnded) reader.give(undefined);
  }

  /** A part that was typed and not sent would stand at the next prompt. Only a new interface is sure to forget it. */
  #endSecret(): void {
    if (!this.#hasEnded && this.#lines?.line) {
      this.#close();
      this.#open();
    }
    this.#isMuted = false;
  }

  /** Undefined at the end of the input, and on an abort. */
  #read(prompt: string, signal: AbortSignal, question?: Question): Promise<string | undefined> {
    const place = question ? 'question' : 'prompt';
    const isSecret = question?.isSecret;
    return new Promise((resolve) => {
      const giveUp = (): void => give(undefined);
      const give = (line: string | undefined): void => {
        signal.removeEventListener('abort', giveUp);
        this.#readers[place] = undefined;
        if (isSecret) this.#endSecret();
        if (!this.#isTyped || isSecret || line === undefined)
          this.#write([isSecret ? '' : clean(line ?? '')]);
        resolve(line);
      };
      if (signal.aborted) return giveUp();
      signal.addEventListener('abort', giveUp);
      this.#readers[place] = { prompt, question, give };
      this.#serve();
    });
  }
}
