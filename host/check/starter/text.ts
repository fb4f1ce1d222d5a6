// A first check file, with comments that say what to change next.
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { Document, isMap, isScalar } from 'yaml';
import type { Bound } from './bounds.ts';

const COMMENTS: Record<string, string> = {
  device: '--device names another',
  deploy: 'copied to the board; run starts in it',
  parser: 'to see what it reads: moss check FILE --log LOG',
  warmup: 'not measured, after the first sample',
  duration: 'lengthen it before you trust the check',
};

const MORE = `
# More, from docs/checks.md:
# forbid: [Traceback]               # a matching line fails the check
# hostBuild: make                   # on this machine, before the deploy
# probe: { run: ros2 topic hz --window 30 /image, parser: ros2-hz }
`;

export function starterText(keys: Record<string, unknown>, bounds: readonly Bound[]): string {
  const document = new Document(keys);
  for (const { key, value } of isMap(document.contents) ? document.contents.items : []) {
    const comment = COMMENTS[String(key)];
    if (comment && isScalar(value) && !String(value.value).includes('\n')) value.comment = ` ${comment}`;
  }
  const schema = pathToFileURL(createRequire(import.meta.url).resolve('#check-schema'));
  return [
    `# yaml-language-server: $schema=${schema.href}`,
    '# The bounds leave room around what was measured. Tighten them to what you need.',
    `${document.toString({ lineWidth: 0, singleQuote: true })}expect:`,
    ...bounds.map(
      ({ criterion, comment, isActive }) => `  ${isActive ? '' : '# '}- ${criterion} # ${comment}`,
    ),
    MORE,
  ].join('\n');
}
