// A question in the editor's place. No key but Enter answers it, so a sentence that is typed here, on purpose or
// not, never picks a choice by one of its letters.
import { PASTE_GAP_MS } from '../../../shared/duration.ts';
import { Silence } from '../../../shared/silence.ts';
import { bold, dim, tint } from '../../view/colour.ts';
import { Input, matchesKey } from '../pi.ts';
import { choiceFor, type Answer, type Question } from '../screen.ts';
import { clean, fitting, flat, hang } from '../views/layout.ts';

const MOST_VISIBLE = 9;

export class Dialog {
  readonly #question: Question;
  readonly #answer: (answer: Answer) => void;
  readonly #input = new Input();
  /** Where the arrow keys stand. */
  #pointed: number | undefined = 0;
  /** What is typed is the end of a longer text, even if it reads like a choice. */
  #isFragment = false;
  #sending: Silence | undefined;

  constructor(question: Question, answer: (answer: Answer) => void) {
    this.#question = question;
    this.#answer = answer;
    this.#input.focused = true;
  }

  /** The next keys, Enter too, may be meant for other text. From now on only the arrow keys choose. */
  distrustTyping(): void {
    this.#pointed = undefined;
    this.#isFragment = true;
  }

  press(data: string): void {
    const { length } = this.#question.choices;
    if (this.#sending) {
      // That Enter was a line break in a paste which the terminal did not mark.
      this.#sending.cancel();
      this.#sending = undefined;
      this.distrustTyping();
      this.#input.handleInput(' ');
    }
    if (matchesKey(data, 'ctrl+c')) this.#answer(undefined);
    else if (matchesKey(data, 'escape')) {
      if (this.#text !== '' && length > 0) this.#input.setValue('');
      else this.#answer(undefined);
    } else if (matchesKey(data, 'enter')) this.#sending = new Silence(PASTE_GAP_MS, () => this.#send());
    else if (length > 0 && matchesKey(data, 'up')) this.#point(((this.#chosen ?? 0) + length - 1) % length);
    else if (length > 0 && matchesKey(data, 'down')) this.#point(((this.#chosen ?? -1) + 1) % length);
    else this.#input.handleInput(data);
  }

  lines(width: number): string[] {
    const rule = tint('yellow', '─'.repeat(width));
    const title = hang(' ', bold(clean(this.#question.title)), width);
    const subject = this.#question.subject?.(width, false) ?? [];
    const body = [...subject, ...this.#choiceLines(width), ...this.#wordLines(width)];
    return [rule, ...title, ...body, rule, dim(fitting(width, ` ${this.#hint()}`))];
  }

  get #text(): string {
    return this.#input.getValue().trim();
  }

  /** The choice that Enter would take. */
  get #chosen(): number | undefined {
    if (this.#question.choices.length === 0) return undefined;
    if (this.#input.getValue() === '') return this.#pointed;
    return this.#isFragment ? undefined : choiceFor(this.#question, this.#text);
  }

  #point(index: number): void {
    this.#pointed = index;
    this.#input.setValue('');
  }

  #send(): void {
    this.#sending = undefined;
    const { choices, ownWords, isSecret } = this.#question;
    if (choices.length === 0) this.#answer(isSecret ? this.#input.getValue() : this.#text);
    else if (this.#chosen !== undefined) this.#answer(this.#chosen);
    else if (ownWords && this.#text !== '') this.#answer(this.#text);
  }

  #hint(): string {
    const { choices, ownWords } = this.#question;
    if (choices.length === 0) return 'enter sends · esc stops';
    if (this.#text === '' || this.#chosen !== undefined)
      return `${this.#isFragment ? '↑↓' : '↑↓ or a number'}, then enter · esc stops`;
    return `${ownWords ? 'enter sends' : 'that is no choice'} · esc goes back`;
  }

  #wordLines(width: number): string[] {
    const { choices, ownWords, isSecret } = this.#question;
    if (isSecret) return [' > (not shown)'];
    const typed = this.#input.render(width - 1).map((line) => ` ${line}`);
    if (choices.length === 0) return typed;
    if (this.#input.getValue() === '') return ownWords ? hang('   ', dim(`Or type: ${ownWords}`), width) : [];
    if (!ownWords || this.#chosen !== undefined) return typed;
    return [...hang(tint('cyan', ' › '), tint('cyan', ownWords), width), ...typed];
  }

  #choiceLines(width: number): string[] {
    const { choices } = this.#question;
    const chosen = this.#chosen;
    const from = Math.max(0, (chosen ?? 0) - MOST_VISIBLE + 1);
    const lines = choices.slice(from, from + MOST_VISIBLE).flatMap(({ label }, offset) => {
      const number = `${from + offset + 1}. `;
      return from + offset === chosen
        ? hang(tint('cyan', ` › ${number}`), tint('cyan', flat(label)), width)
        : hang(dim(`   ${number}`), flat(label), width);
    });
    const more = choices.length - from - MOST_VISIBLE;
    return more > 0 ? [...lines, dim(`   ↓ ${more} more`)] : lines;
  }
}
