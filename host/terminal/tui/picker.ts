// A long list in the editor's place, which typing narrows.
import { bold, dim, tint } from '../../view/colour.ts';
import { Input, matchesKey } from '../pi.ts';
import { matching, type Answer, type Question } from '../screen.ts';
import { fitting, flat, spread } from '../views/layout.ts';

const MOST_VISIBLE = 9;
const MOVES = [
  ['up', -1],
  ['down', 1],
  ['pageUp', -MOST_VISIBLE],
  ['pageDown', MOST_VISIBLE],
] as const;

export class Picker {
  readonly #question: Question;
  readonly #answer: (answer: Answer) => void;
  readonly #input = new Input();
  /** Indexes of choices. */
  #found: number[];
  /** A place in `#found`, or -1 for none. */
  #pointed = 0;

  constructor(question: Question, answer: (answer: Answer) => void) {
    this.#question = question;
    this.#answer = answer;
    this.#found = matching(question.choices, '');
    this.#input.focused = true;
  }

  /** The next Enter may be meant for other text. */
  distrustTyping(): void {
    this.#pointed = -1;
  }

  press(data: string): void {
    const before = this.#input.getValue();
    const [, step] = MOVES.find(([key]) => matchesKey(data, key)) ?? [];
    const chosen = this.#found[this.#pointed];
    if (matchesKey(data, 'ctrl+c') || (matchesKey(data, 'escape') && before === '')) this.#answer(undefined);
    else if (matchesKey(data, 'escape')) this.#input.setValue('');
    else if (step) this.#pointed = Math.max(0, Math.min(this.#pointed + step, this.#found.length - 1));
    else if (!matchesKey(data, 'enter')) this.#input.handleInput(data);
    else if (chosen !== undefined) this.#answer(chosen);
    if (this.#input.getValue() !== before)
      [this.#found, this.#pointed] = [matching(this.#question.choices, this.#input.getValue()), 0];
  }

  lines(width: number): string[] {
    const { title, choices } = this.#question;
    const from = Math.max(0, this.#pointed - MOST_VISIBLE + 1);
    const rows = this.#found.slice(from, from + MOST_VISIBLE).map((index, offset) => {
      const { label = '', aside = '' } = choices[index] ?? {};
      const name = from + offset === this.#pointed ? tint('cyan', ` › ${flat(label)}`) : `   ${flat(label)}`;
      return spread(name, width < 40 ? '' : dim(flat(aside)), width);
    });
    const rule = tint('yellow', '─'.repeat(width));
    const escape = this.#input.getValue() === '' ? 'esc stops' : 'esc clears';
    return [
      rule,
      spread(` ${bold(flat(title))}`, dim(`${this.#found.length} of ${choices.length}`), width),
      ...this.#input.render(width - 1).map((line) => ` ${line}`),
      ...(rows.length > 0 ? rows : [dim('   Nothing matches.')]),
      rule,
      dim(fitting(width, ` type to search · ↑↓, then enter · ${escape}`, ` type to search · ${escape}`)),
    ];
  }
}
