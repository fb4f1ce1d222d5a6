// A question in the editor's place.
import { Input, matchesKey, parseKey } from '../pi.ts';
import { choiceFor, type Answer, type Question } from '../screen.ts';
import { bold, dim, tint } from '../views/colour.ts';
import { clean, fitting, flat, hang } from '../views/layout.ts';

const MOST_VISIBLE = 9;

export class Dialog {
  readonly #question: Question;
  readonly #labels: string[];
  readonly #answer: (answer: Answer) => void;
  #selected = 0;
  #input: Input | undefined;

  constructor(question: Question, answer: (answer: Answer) => void) {
    this.#question = question;
    this.#answer = answer;
    this.#labels = [
      ...question.choices.map(({ label }) => label),
      ...(question.ownWords ? [question.ownWords] : []),
    ];
    if (question.choices.length === 0) this.#takeWords();
  }

  press(data: string): void {
    const { length } = this.#labels;
    if (matchesKey(data, 'ctrl+c')) return this.#answer(undefined);
    if (matchesKey(data, 'escape')) {
      if (this.#input && this.#question.choices.length > 0) this.#input = undefined;
      else this.#answer(undefined);
    } else if (this.#input) this.#input.handleInput(data);
    else if (matchesKey(data, 'up')) this.#selected = (this.#selected + length - 1) % length;
    else if (matchesKey(data, 'down')) this.#selected = (this.#selected + 1) % length;
    else if (matchesKey(data, 'enter')) this.#choose(this.#selected);
    else {
      const key = parseKey(data) ?? data;
      const index = key === String(length) ? length - 1 : choiceFor(this.#question, key);
      if (index !== undefined) this.#choose(index);
    }
  }

  lines(width: number): string[] {
    const rule = tint('yellow', '─'.repeat(width));
    const title = hang(' ', bold(clean(this.#question.title)), width);
    const hint = this.#input
      ? ['enter sends', this.#question.choices.length > 0 ? 'esc goes back' : 'esc stops']
      : ['↑↓ and enter, or a number', 'esc stops'];
    const body = this.#input ? this.#wordLines(this.#input, width) : this.#choiceLines(width);
    return [rule, ...title, ...body, rule, dim(fitting(width, ` ${hint.join(' · ')}`))];
  }

  #wordLines(input: Input, width: number): string[] {
    return this.#question.isSecret ? [' > (not shown)'] : input.render(width - 1).map((line) => ` ${line}`);
  }

  #choiceLines(width: number): string[] {
    const from = Math.max(0, this.#selected - MOST_VISIBLE + 1);
    const lines = this.#labels.slice(from, from + MOST_VISIBLE).flatMap((label, offset) => {
      const number = `${from + offset + 1}. `;
      return from + offset === this.#selected
        ? hang(tint('cyan', ` › ${number}`), tint('cyan', flat(label)), width)
        : hang(dim(`   ${number}`), flat(label), width);
    });
    const more = this.#labels.length - from - MOST_VISIBLE;
    return more > 0 ? [...lines, dim(`   ↓ ${more} more`)] : lines;
  }

  #choose(index: number): void {
    this.#selected = index;
    if (index < this.#question.choices.length) this.#answer(index);
    else this.#takeWords();
  }

  #takeWords(): void {
    this.#input = new Input();
    this.#input.focused = true;
    this.#input.onSubmit = (text) => this.#answer(this.#question.isSecret ? text : text.trim());
  }
}
