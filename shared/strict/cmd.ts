// The same rule for cmd.exe, which by itself runs only the first line, and gives the status of a pipe's last stage.

export interface CmdPiece {
  text: string;
  line: number;
  /** What joins it to the next piece. A line's end is `&`. */
  operator: '&' | '&&' | '||' | '|';
}

/** Only double quotes quote, they end with their line, and `^` escapes one character. */
const TOKEN = /"[^"\n]*"?|\^[^]|[<>]&|&&|\|\||[^]/g;
const OPENS_BLOCK = /^[\s@]*(\(|(if|for|else|do)\b)/i;
const TAKES_ITS_LINE = /^[\s@]*((if|for|rem)\b|:)/i;
/** Whatever else is named may be a batch file, from which a batch file returns only after `call`. */
const NEEDS_NO_CALL = /^([(:]|(if|for|rem|call|echo|set|cd|pushd|popd|exit|type|node|python)\b|\S+\.exe\b)/i;

/** Cuts a command at its operators. With `opensBlocks`, also inside brackets and after `if` and `for`. */
export function cmdPieces(command: string, opensBlocks = false): CmdPiece[] {
  const pieces: CmdPiece[] = [];
  let [text, line, depth] = ['', 1, 0];
  function cut(operator: CmdPiece['operator']): void {
    if (text.trim()) pieces.push({ text: text.trim(), line: line - text.split('\n').length + 1, operator });
    text = '';
  }
  for (const [token] of command.replaceAll('\r', '').matchAll(TOKEN)) {
    const bracket =
      token === '(' && OPENS_BLOCK.test(`${text.slice(0, 40)}(`) ? 1 : token === ')' && depth > 0 ? -1 : 0;
    depth += bracket;
    const isOperator = token === '&' || token === '&&' || token === '||' || token === '|';
    if (token === '\n' && (opensBlocks || depth === 0)) cut('&');
    else if (opensBlocks && bracket !== 0) cut('&');
    else if (isOperator && (opensBlocks || (depth === 0 && !TAKES_ITS_LINE.test(text)))) cut(token);
    else text += token;
    if (token.endsWith('\n')) line++;
  }
  cut('&');
  return pieces;
}

/** The number of the line that failed is left in this file, beside the batch file. */
export const FAILED_LINE_FILE = 'failed';

/**
 * The command as a batch file, and the variables to run it with. Undefined for a lone command, which needs none.
 * The stages of a pipe run in turn, through files, so that each one's status is seen.
 */
export function strictBatch(command: string): { text: string; env: Record<string, string> } | undefined {
  const pieces = cmdPieces(command).filter(({ text }) => !/^@?(rem\b|::)/i.test(text));
  if (pieces.length <= 1 && !command.trim().includes('\n')) return undefined;
  const env: Record<string, string> = {};
  // A batch file is read in the console's code page, and wants a lone % doubled.
  const spelled = (text: string): string =>
    text.replaceAll(/%[\w()]+(:[^%\n]*)?%|%|[^\0-\x7f]+/g, (found) => {
      if (found.startsWith('%')) return found === '%' ? '%%' : found;
      const name = `MOSS_TEXT_${Object.keys(env).length}`;
      env[name] = found;
      return `%${name}%`;
    });
  const lines = ['@echo off', 'set moss_status=0'];
  for (const [at, { text, line, operator }] of pieces.entries()) {
    const before = pieces[at - 1]?.operator;
    const next = (...operators: string[]): number =>
      pieces.findIndex((piece, index) => index >= at && operators.includes(piece.operator));
    if (before === '&&') lines.push(`if not %moss_status%==0 goto moss_${next('||', '&')}`);
    if (before === '||')
      lines.push(
        `if %moss_status%==0 goto moss_${next('&')}`,
        'set moss_status=0',
        '"%ComSpec%" /d /c exit 0',
      );
    const input = before === '|' ? `<"%~dp0pipe${at - 1}" ` : '';
    const output = operator === '|' ? `>"%~dp0pipe${at}" ` : '';
    const bare = text.replace(/^@/, '');
    const run = `${NEEDS_NO_CALL.test(bare) ? '' : 'call '}${spelled(bare)}`;
    lines.push(
      (input || output) && OPENS_BLOCK.test(bare) ? `(${run}) ${input}${output}` : input + output + run,
      'if %moss_status%==0 set moss_status=%errorlevel%',
      `:moss_${at}`,
    );
    if (operator !== '&' && at < pieces.length - 1) continue;
    lines.push(
      `if not %moss_status%==0 echo ${line} >"%~dp0${FAILED_LINE_FILE}"`,
      'if not %moss_status%==0 exit %moss_status%',
    );
  }
  return { text: `${lines.join('\n').replaceAll('\n', '\r\n')}\r\nexit 0\r\n`, env };
}
