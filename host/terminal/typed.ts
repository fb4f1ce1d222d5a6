// How a typed line is read.

export type Typed =
  | { kind: 'prompt' | 'shell'; text: string }
  | { kind: 'command'; name: string; text: string };

/** A Chinese input method types the full-width signs. `/etc/hosts is …` and `/tmp is full` are prompts. */
export function parseTyped(line: string, isPath: (path: string) => boolean): Typed {
  const text = line.trim();
  // A paste that begins with a tab is code, whose first line keeps its depth.
  if (line.startsWith('\t')) return { kind: 'prompt', text: line.trimEnd() };
  if (/^(exit|quit)$/i.test(text)) return { kind: 'command', name: 'exit', text: '' };
  if (/^[!！]/.test(text)) return { kind: 'shell', text: text.slice(1).trim() };
  const [, name, rest = ''] = /^[/／]([\p{L}\p{N}_:?-]*)(?:\s+(.*))?$/su.exec(text) ?? [];
  if (name === undefined || (name !== '' && isPath(`/${name}`))) return { kind: 'prompt', text };
  return { kind: 'command', name: name.toLowerCase(), text: rest };
}

const WORD = /(--[\w-]+=)?(?:"((?:\\.|[^"\\])*)"|'([^']*)'|“([^”]*)”)(?=\s|$)|\S+/gs;

/** Quotes group words as in a shell, but an apostrophe inside a word is a letter, and nothing is expanded. */
export function splitWords(text: string): string[] {
  return Array.from(text.matchAll(WORD), ([word, flag = '', double, single, curly]) => {
    const quoted = double?.replaceAll(/\\(["\\$`])/g, '$1') ?? single ?? curly;
    return quoted === undefined ? word : flag + quoted;
  });
}
