/**
 * How much of a Markdown text no later word can change the look of: up to its last blank line outside a
 * code fence, once an unindented line has begun after that.
 */
export function settledLength(text: string): number {
  let settled = 0;
  let offset = 0;
  let fence = '';
  let followsBlank = false;
  for (const line of text.split('\n')) {
    if (fence === '' && followsBlank && /^\S/.test(line)) settled = offset;
    const [, marks, rest] = /^\s*(`{3,}|~{3,})(.*)/.exec(line) ?? [];
    if (marks && fence === '') fence = marks;
    else if (marks?.startsWith(fence) && rest?.trim() === '') fence = '';
    followsBlank = line.trim() === '';
    offset += line.length + 1;
  }
  return settled;
}
