// A check file: YAML, of which JSON is a part.
import { statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { isAlias, isMap, isNode, isSeq, LineCounter, parseDocument, visit, type Document } from 'yaml';
import { type Check, CheckError, type Path } from '../../../shared/check/check.ts';
import { plainKey } from '../../../shared/check/schema.ts';
import { Exit, hasCode, messageOf, MossError } from '../../../shared/error.ts';
import { readStart } from '../../../shared/read-start.ts';
import { decodeSaved } from '../../../shared/text.ts';
import { parseCheck } from './check.ts';
import { keepCheckSecrets } from './host-variables.ts';

const LARGEST_BYTES = 256 * 1024;
const QUOTE =
  'Put \'single quotes\' around a value that holds ": " or begins with a sign, and indent with spaces.';

interface Complaint {
  offset?: number;
  message: string;
  next?: string;
}

function readText(path: string): string {
  const refuse = (problem: string, next: string): MossError =>
    new MossError(Exit.usage, `${path} ${problem}`, { next });
  let text: string;
  try {
    if (statSync(path).isDirectory()) throw refuse('is a folder.', 'Name the check file in it.');
    const bytes = readStart(path, LARGEST_BYTES + 1);
    if (bytes.length > LARGEST_BYTES) throw refuse('is over 256 KiB.', 'Name a check file.');
    text = decodeSaved(bytes);
  } catch (error) {
    if (error instanceof MossError) throw error;
    if (!hasCode(error, 'ENOENT', 'ENOTDIR')) {
      throw refuse(`cannot be read: ${messageOf(error)}`, 'Make it readable.');
    }
    throw refuse('does not exist.', 'Name a check file, or give the check inline: moss check --help');
  }
  if (/[\0\ufffd]/.test(text)) throw refuse('is not UTF-8 text.', 'Save it as UTF-8.');
  return text.replaceAll(/\r\n?/g, '\n');
}

/** Where the nearest thing to `path` that the file holds begins. */
function offsetOf(node: unknown, [step, ...rest]: Path): number | undefined {
  if (isSeq(node) && typeof step === 'number') {
    const item = node.items[step];
    return isNode(item) ? item.range?.[0] : undefined;
  }
  if (!isMap(node) || typeof step !== 'string') return undefined;
  const pair = node.items.findLast(({ key }) => plainKey(String(key)) === plainKey(step));
  return offsetOf(pair?.value, rest) ?? (isNode(pair?.key) ? pair.key.range?.[0] : undefined);
}

function syntaxErrorIn(document: Document): Complaint | undefined {
  const invalid = (offset: number | undefined, problem: string, next = QUOTE): Complaint => ({
    offset,
    message: `This is not valid YAML or JSON. ${problem}.`,
    next,
  });
  // YAML only warns of an unknown tag, as in `run: !grep x`, and would silently drop that word.
  const [error] = [...document.errors, ...document.warnings];
  if (error?.code === 'MULTIPLE_DOCS') return invalid(error.pos[0], 'A file holds one check', 'Split it.');
  if (error?.code === 'DUPLICATE_KEY') return invalid(error.pos[0], 'This key is given twice', 'Keep one.');
  let found = error && invalid(error.pos[0], error.message);
  visit(document, (_key, node) => {
    if (!isNode(node)) return;
    const isStray = isAlias(node) ? node.resolve(document) === undefined : node.tag === '!';
    if (isStray) found ??= invalid(node.range?.[0], 'A value cannot begin with * or !');
  });
  return found;
}

/** Finds characters left by pasting or an input method. They are hard to see, and the parser's error points elsewhere. */
function slipIn(line: string): Complaint | undefined {
  if (/^\s*\w+：|^\s*[\w-]*:?[ \t]*[\u00a0\u3000]/.test(line)) {
    return { message: 'This line has a full-width colon or a special space.', next: 'Type a plain one.' };
  }
  if (!/^\s*(```|\/\/)/.test(line)) return undefined;
  return {
    message: 'This line is a Markdown fence or a // comment.',
    next: 'Remove it; comments begin with #.',
  };
}

/** Throws a MossError that names the line and what is wrong with it. */
export function loadCheck(path: string): Check {
  const text = readText(path);
  const lineCounter = new LineCounter();
  // Every value is read as the text that was typed: `010` and `1.10` reach the board unchanged.
  const document = parseDocument(text, {
    schema: 'failsafe',
    customTags: ['null'],
    merge: true,
    lineCounter,
    prettyErrors: false,
    logLevel: 'error',
  });

  function refuse({ offset, message, next }: Complaint): MossError {
    const line = offset === undefined ? undefined : lineCounter.linePos(offset).line;
    const slip = line === undefined ? undefined : slipIn(text.split('\n')[line - 1] ?? '');
    const place = line === undefined ? path : `${path}:${line}`;
    return new MossError(Exit.usage, `${place}: ${slip?.message ?? message}`, { next: slip?.next ?? next });
  }
  const syntax = syntaxErrorIn(document);
  if (syntax) throw refuse(syntax);
  try {
    const file = resolve(path);
    return keepCheckSecrets(parseCheck(document.toJS(), dirname(file), file));
  } catch (error) {
    if (!(error instanceof CheckError)) throw refuse({ message: messageOf(error), next: QUOTE });
    const offset = isMap(document.contents)
      ? offsetOf(document.contents, error.path)
      : document.contents?.range[0];
    throw refuse({ offset, message: error.message, next: error.next });
  }
}
