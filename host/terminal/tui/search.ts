// Ctrl+R: backwards through what was typed.
import { Input, matchesKey } from '../pi.ts';
import { dim, tint } from '../../view/colour.ts';
import { cut, flat } from '../views/layout.ts';

const MOST_VISIBLE = 5;

export class Search {
  readonly #newestFirst: string[];
  readonly #done: (found: string | undefined) => void;
  readonly #input = new Input();
  #selected = 0;

  constructor(history: string[], done: (found: string | undefined) => void) {
    this.#newestFirst = [...new Set(history.toReversed())];
    this.#done = done;
    this.#input.focused = true;
  }

  get #matches(): string[] {
    const query = this.#input.getValue().toLowerCase();
    return this.#newestFirst.filter((line) => line.toLowerCase().includes(query));
  }

  press(data: string): void {
    const matches = this.#matches;
    if (matchesKey(data, 'escape') || matchesKey(data, 'ctrl+c')) this.#done(undefined);
    else if (matchesKey(data, 'enter') || matchesKey(data, 'tab')) this.#done(matches[this.#selected]);
    else if (matchesKey(data, 'ctrl+r') || matchesKey(data, 'down'))
      this.#selected = Math.max(0, Math.min(this.#selected + 1, matches.length - 1));
    else if (matchesKey(data, 'up')) this.#selected = Math.max(0, this.#selected - 1);
    else {
      this.#input.handleInput(data);
      this.#selected = 0;
    }
  }

  lines(width: number): string[] {
    const from = Math.max(0, this.#selected - MOST_VISIBLE + 1);
    const found = this.#matches
      .slice(from, from + MOST_VISIBLE)
      .map((line, offset) =>
        from + offset === this.#selected ? tint('cyan', `› ${flat(line)}`) : `  ${flat(line)}`,
      );
    const rule = dim('─'.repeat(width));
    const hint = dim(found.length > 0 ? 'history · ctrl+r older · enter takes it' : 'history · no match');
    return [rule, ...this.#input.render(width), rule, ...[...found, hint].map((line) => cut(line, width))];
  }
}
