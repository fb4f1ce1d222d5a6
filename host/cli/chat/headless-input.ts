import { isUtf8 } from 'node:buffer';
import { fstatSync } from 'node:fs';
import { Exit, MossError } from '../../../shared/error.ts';
import { Silence } from '../../../shared/silence.ts';
import { decodeText } from '../../../shared/text.ts';
import { note } from '../print.ts';

const LARGEST_BYTES = 4 * 2 ** 20;
const PATIENCE_MS = 1000;

/**
 * A shell's pipe is read to its end, however slow the command before it. A socket is what a parent program
 * leaves open without a thought, so beside a prompt a silent one counts as no input.
 */
async function readPiped(hasPrompt: boolean): Promise<string> {
  const stat = fstatSync(0);
  if (stat.isCharacterDevice()) return '';
  const { stdin } = process;
  let hasGivenUp = false;
  const silence = new Silence(PATIENCE_MS, () => {
    hasGivenUp = hasPrompt && stat.isSocket();
    if (hasGivenUp) stdin.destroy();
    note(
      hasGivenUp
        ? 'Nothing came on stdin; going on without it.'
        : 'Waiting for stdin. If there is none, add </dev/null.',
      'dim',
    );
  });
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of stdin) {
      silence.cancel();
      chunks.push(chunk);
      size += chunk.length;
      if (size > LARGEST_BYTES) {
        throw new MossError(Exit.usage, 'More than 4 MiB came on stdin.', {
          next: 'Save it to a file, and name the file in the prompt.',
        });
      }
    }
  } catch (error) {
    if (!hasGivenUp) throw error;
  } finally {
    silence.cancel();
  }
  const bytes = Buffer.concat(chunks);
  if (bytes.includes(0) && !isUtf8(bytes)) {
    throw new MossError(Exit.usage, 'What came on stdin is not UTF-8 text.', {
      next: 'Convert it, or name the file in the prompt.',
    });
  }
  return decodeText(bytes).replaceAll('\r\n', '\n').trimEnd();
}

/** The words typed and what was piped, or undefined if there is neither. */
export async function readPrompt(words: string[], isOptional: boolean): Promise<string | undefined> {
  const typed = words.join(' ').trim();
  const piped = await readPiped(typed !== '' || isOptional);
  return (typed && piped ? `${typed}\n\n<stdin>\n${piped}\n</stdin>` : typed || piped.trim()) || undefined;
}
