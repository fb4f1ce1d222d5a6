// The one file that knows pi-tui.
import {
  Editor as PiEditor,
  Markdown,
  matchesKey,
  ProcessTerminal,
  TUI,
  type AutocompleteProvider,
  type MarkdownTheme,
} from '@earendil-works/pi-tui';
import { tint, type Style } from '../view/colour.ts';

export {
  fuzzyFilter,
  Input,
  matchesKey,
  truncateToWidth,
  visibleWidth,
  wrapTextWithAnsi,
  type AutocompleteItem,
  type AutocompleteProvider,
} from '@earendil-works/pi-tui';

const styled =
  (style: Style) =>
  (text: string): string =>
    tint(style, text);
const dim = styled('dim');
const plain = (text: string): string => text;

const MARKDOWN: MarkdownTheme = {
  heading: styled('bold'),
  link: styled('cyan'),
  linkUrl: dim,
  code: styled('cyan'),
  codeBlock: plain,
  codeBlockBorder: dim,
  quote: plain,
  quoteBorder: dim,
  hr: dim,
  listBullet: dim,
  bold: styled('bold'),
  italic: styled('italic'),
  strikethrough: styled('strikethrough'),
  underline: styled('underline'),
};

export function renderMarkdown(text: string, width: number): string[] {
  return new Markdown(text, 0, 0, MARKDOWN).render(width).map((line) => line.trimEnd());
}

const PASTE_START = '\x1b[200~';
const CLEAR_SCREEN = '\x1b[2J\x1b[H';
const CLEAR_SCROLLBACK = '\x1b[3J';

/**
 * After a resize pi-tui erases the scrollback and prints everything again. The scrollback holds the user's
 * earlier work too, so here it stays, and only the rows in view are printed.
 */
class CarefulTerminal extends ProcessTerminal {
  printsAll = false;

  override write(data: string): void {
    const [head, rest] = data.split(CLEAR_SCREEN + CLEAR_SCROLLBACK);
    if (rest === undefined) return super.write(data);
    const lines = rest.split('\r\n').slice(this.printsAll ? 0 : -this.rows);
    this.printsAll = false;
    super.write(head + CLEAR_SCREEN + lines.join('\r\n'));
  }
}

/** For private use, and in no common font. */
const TAB_STAND_IN = '\uf8f0';
const hideTabs = (text: string): string => text.replaceAll('\t', TAB_STAND_IN);
const withTabs = (text: string): string => text.replaceAll(TAB_STAND_IN, '\t');

/** The text of a paste, as the editor holds it and as a question's one line does. Nothing for a key. */
export function pastedForms(data: string): string[] {
  if (!data.startsWith(PASTE_START)) return [];
  const text = data
    .slice(PASTE_START.length)
    .replace('\x1b[201~', '')
    .replaceAll('\x1b[105;5u', '\t')
    .replaceAll('\x1b[109;5u', '\r')
    .replaceAll('\x1b[106;5u', '\n')
    .replaceAll(/\r\n?/g, '\n');
  const inEditor = Array.from(text).filter((sign) => sign >= ' ' || sign === '\n' || sign === '\t');
  const forms = [inEditor.join(''), text.replaceAll('\n', '').replaceAll('\t', '    ')];
  return [...new Set(forms.map((form) => form.trim()))].filter(Boolean);
}

/** pi-tui turns each tab into spaces, which breaks a Makefile. So it is given a stand-in, drawn as an arrow. */
export class Editor extends PiEditor {
  /** The last key moved in the list of completions. */
  #isPointing = false;

  onSend(send: (text: string) => void): void {
    this.onSubmit = (text) => send(withTabs(text));
  }

  /** A paste arrives whole. */
  override handleInput(data: string): void {
    // A command's argument may be a word that no list has, so Enter takes only one that was pointed at.
    const isArgument = /^\/\S*\s(.*\s)?(?!@)\S*$/s.test(this.getText());
    if (matchesKey(data, 'enter') && this.isShowingAutocomplete() && isArgument && !this.#isPointing)
      super.handleInput('\x1b');
    this.#isPointing = matchesKey(data, 'up') || matchesKey(data, 'down');
    super.handleInput(data.startsWith(PASTE_START) ? hideTabs(data.replaceAll('\x1b[105;5u', '\t')) : data);
  }

  override getExpandedText(): string {
    return withTabs(super.getExpandedText());
  }

  override setText(text: string): void {
    super.setText(hideTabs(text));
  }

  override addToHistory(text: string): void {
    super.addToHistory(hideTabs(text));
  }

  override render(width: number): string[] {
    return super.render(width).map((line) => line.replaceAll(TAB_STAND_IN, dim('→')));
  }
}

export interface Picture {
  /** No line may be wider than `width`. */
  draw(width: number, height: number): string[];
  press(data: string): void;
  completion: AutocompleteProvider;
}

/** The terminal in raw mode, showing a picture below whatever it held before. */
export class Display {
  readonly editor: Editor;
  readonly #terminal = new CarefulTerminal();
  readonly #tui = new TUI(this.#terminal);

  constructor(picture: Picture) {
    const selected = styled('cyan');
    this.editor = new Editor(this.#tui, {
      borderColor: dim,
      selectList: {
        selectedPrefix: selected,
        selectedText: selected,
        description: dim,
        scrollInfo: dim,
        noMatch: dim,
      },
    });
    this.editor.focused = true;
    this.editor.setAutocompleteProvider(picture.completion);
    const root = {
      render: (width: number) => picture.draw(width, this.#terminal.rows),
      handleInput: (data: string) => picture.press(data),
      invalidate() {},
    };
    this.#tui.addChild(root);
    this.#tui.setFocus(root);
    this.#tui.start();
  }

  refresh(): void {
    this.#tui.requestRender();
  }

  /** Prints the whole picture again, also the part that has scrolled out of view. */
  reprint(): void {
    this.#terminal.printsAll = true;
    this.#tui.requestRender(true);
  }

  /** Keys that are still on their way must not reach the shell as escape codes. */
  settle(): Promise<void> {
    // pi-tui changes the keyboard's mode 150 ms after its start, even if it has been stopped by then.
    return this.#terminal.drainInput(1000, 160);
  }

  stop(): void {
    this.#tui.stop();
  }
}
