// The text in the editor, and the places that it goes to and comes back from.
import type { Editor } from '../pi.ts';
import type { Session } from '../session.ts';
import { editable } from '../views/layout.ts';
import { errorView } from '../views/messages.ts';
import { Clipboard } from './clipboard.ts';
import { editElsewhere } from './external-editor.ts';

export class Draft {
  /** What Ctrl+S has put aside. */
  aside = '';
  readonly #session: Session;
  /** There is none while another program has the terminal, and a new one afterwards. */
  readonly #editor: () => Editor | undefined;
  readonly #clipboard = new Clipboard();
  /** The text while there is no editor. */
  #kept = '';
  #wasWaiting = false;

  constructor(session: Session, editor: () => Editor | undefined) {
    this.#session = session;
    this.#editor = editor;
  }

  get text(): string {
    return this.#editor()?.getExpandedText() ?? this.#kept;
  }

  set text(text: string) {
    this.#kept = text;
    this.#editor()?.setText(text);
    this.#session.screen.refresh();
  }

  /** Whether it is a message that was taken out of the queue. */
  get wasWaiting(): boolean {
    return (this.#wasWaiting &&= this.text !== '');
  }

  /** Before the editor closes. */
  keep(): void {
    this.#kept = this.text;
  }

  /** Into the editor that has just opened. */
  restore(): void {
    this.text = this.#kept;
  }

  prepend(text: string): void {
    this.text = [editable(text), this.text].filter(Boolean).join('\n');
  }

  /** Up still recalls it. */
  drop(): void {
    this.#editor()?.addToHistory(this.text);
    this.text = '';
  }

  swapWithAside(): void {
    this.#wasWaiting = false;
    [this.aside, this.text] = [this.text.trim() === '' ? '' : this.text, this.aside];
  }

  /** What was put aside returns, unless something else has been typed meanwhile. */
  bringBack(): void {
    if (this.aside !== '' && this.text === '') this.swapWithAside();
  }

  /** Takes the last message that waits out of the queue. Whether there was one. */
  takeBack(): boolean {
    const text = this.#session.withdraw();
    if (text === undefined) return false;
    this.prepend(text);
    return (this.#wasWaiting = true);
  }

  async editElsewhere(): Promise<void> {
    const session = this.#session;
    session.isInEditor = true;
    try {
      await session.screen.handOver(async () => {
        const before = this.text;
        const edited = editable(await editElsewhere(before, session.workspace));
        // Work that failed meanwhile has put its queue in front of the draft.
        const offered = this.text.slice(0, this.text.length - before.length).trimEnd();
        this.text = [offered, edited].filter(Boolean).join('\n');
      });
    } catch (error) {
      session.show(errorView(error));
    } finally {
      session.isInEditor = false;
    }
  }

  async pasteImage(): Promise<void> {
    try {
      const path = await this.#clipboard.saveImage();
      this.#editor()?.insertTextAtCursor(`${/(^|\s)$/.test(this.text) ? '' : ' '}@${path} `);
      this.#session.screen.refresh();
    } catch (error) {
      this.#session.show(errorView(error));
    }
  }
}
