// Reads cmd and PowerShell text as simple commands. Every branch counts, taken or not.
import { posix } from 'node:path';
import { cmdPieces } from '../../../shared/strict/cmd.ts';
import { driveOf, nativePath } from '../windows-paths.ts';
import { start, type Context } from './start.ts';
import { CMD_BUILT_IN } from './windows-programs.ts';
import { locate } from './words.ts';

const CMD_WORD = /\d?(?:>>|[<>]&?)|(?:"[^"]*"?|\^[^]|[^\s"<>^])+/g;
const REDIRECTION = /^[\d*]?(>>|[<>]&?)$/;
const CONDITION =
  /^(if\s+(\/i\s+)?(not\s+)?((exist|defined|errorlevel)\s+W|W\s*==\s*W|W\s+(equ|neq|lss|leq|gtr|geq)\s+W)|else|do)(\s+|$)/;
const LEADING_CONDITION = new RegExp(CONDITION.source.replaceAll('W', String.raw`(?:"[^"]*"|[^\s"=])+`), 'i');
const POWERSHELL_TOKEN =
  /#.*|[;|&(){}\n]|[\d*]?>[>&]?|(?:"(?:`[^]|[^"`])*"?|'[^']*'?|`[^]|\$\{[^}]*\}|[^\s;|&(){}>,"'`])+/g;

/** Windows' own variables have their usual values. Any other is known only if the text has set it. */
function valueOf(name: string, { scope, openScripts }: Context): string | undefined {
  if (!scope.variables) return undefined;
  const { home, cwd } = scope;
  const system = driveOf(home);
  const script = openScripts.at(-1)?.path;
  const usual = new Map([
    ['userprofile', home],
    ['home', home],
    ['homepath', home],
    ['appdata', `${home}/AppData/Roaming`],
    ['localappdata', `${home}/AppData/Local`],
    ['temp', `${home}/AppData/Local/Temp`],
    ['systemroot', `${system}/Windows`],
    ['windir', `${system}/Windows`],
    ['comspec', `${system}/Windows/System32/cmd.exe`],
    ['programfiles', `${system}/Program Files`],
    ['programfiles(x86)', `${system}/Program Files (x86)`],
    ['programdata', `${system}/ProgramData`],
    ['cd', cwd],
    ['pwd', cwd],
    ['psscriptroot', script && posix.dirname(script)],
  ]);
  const key = name.toLowerCase();
  if (key === 'systemdrive' || key === 'homedrive') return system.slice(1);
  const path = usual.get(key);
  return scope.variables.get(key) ?? (path && nativePath(path));
}

function run(tokens: string[], text: string, unreadable: string | undefined, context: Context): void {
  const [words, reads, writes]: [string[], string[], string[]] = [[], [], []];
  for (const [at, token] of tokens.entries()) {
    const [, operator] = REDIRECTION.exec(tokens[at - 1] ?? '') ?? [];
    if (REDIRECTION.test(token) || operator?.endsWith('&')) continue;
    if (operator === undefined) words.push(token);
    else (operator === '<' ? reads : writes).push(locate(token, context.scope));
  }
  start({ words, text, reads, writes, input: undefined, ...(unreadable && { unreadable }) }, context);
}

/** `rd/s/q`, `echo.` and `del,x` are commands with arguments. */
function splitName([name = '', ...args]: string[]): string[] {
  const [, head = '', rest = ''] = /^[@,;=]*([a-z]*)(.*)$/is.exec(name) ?? [];
  if (!CMD_BUILT_IN.test(head) || !/^([/,;=]|\.*$|\.*\\)/.test(rest)) return [head + rest, ...args];
  if (rest.startsWith('\\') && !/^(cd|chdir)$/i.test(head)) return [head + rest, ...args];
  const all = [rest.replace(/^[,;=]+/, ''), ...args].filter(Boolean);
  return [head, ...all.flatMap((arg) => (/^(\/\w[:\w-]*){2,}$/.test(arg) ? arg.split(/(?=\/)/) : arg))];
}

export function visitCmd(source: string, outer: Context): void {
  let previous = '&';
  for (const piece of cmdPieces(source, true)) {
    const context = { ...outer, isForked: previous === '|' };
    previous = piece.operator;
    let unreadable: string | undefined;
    let text = piece.text
      .replace(/^@+\s*/, '')
      .replaceAll(/%~dp0/gi, () => `${valueOf('psscriptroot', context) ?? '.'}\\`)
      .replaceAll(/%([^%\s]+)%|!([^!\s]+)!/g, (_all, early?: string, late?: string) => {
        const value = valueOf(early ?? late ?? '', context);
        // cmd puts the value in before it looks for operators.
        if (value === undefined || /[&|<>]/.test(value))
          unreadable = 'a variable in it may hold another command';
        return value ?? `$${(early ?? late ?? '').replaceAll(/\W/g, '_')}`;
      });
    while (LEADING_CONDITION.test(text)) text = text.replace(LEADING_CONDITION, '');
    if (/^(rem\b|:)/i.test(text) && !/[<>]/.test(text)) continue;
    if (/^(for|if)\b/i.test(text)) unreadable = 'moss does not follow this kind of cmd statement';
    // The set of `for /f` may be a command in quotes.
    const [, inner] = /^['`](.+)['`]$/s.exec(text) ?? [];
    if (inner !== undefined) context.visitSource(inner.replaceAll('^', ''), context);
    const [, name, value] = /^set\s+"?(\w+)=(.*?)"?$/i.exec(text) ?? [];
    if (name !== undefined) context.scope.variables?.set(name.toLowerCase(), value ?? '');
    const tokens = (text.replaceAll(/%%?~?[a-z\d]\b/gi, '$$ITEM').match(CMD_WORD) ?? []).map((token) =>
      token.replaceAll(/"([^"]*)"?|\^\n?([^]?)/g, '$1$2'),
    );
    const handedOn = /^"?(?:\S*\\)?cmd(?:\.exe)?"?\s*(?:\/[^ck\s]\S*\s+)*\/[ck]\s*(.*)$/is.exec(text)?.[1];
    // The inner cmd reads the text with its quotes, which the words have lost.
    const words = handedOn?.includes('"') && !/[<>][^"]*$/.test(handedOn) ? ['cmd', '/c', handedOn] : tokens;
    run(words.length > 0 ? splitName(words) : [], text, unreadable, context);
  }
}

/** A search for the commands that are spelled out, and no parse: whatever starts PowerShell counts as unreadable. */
export function visitPowerShell(source: string, context: Context): void {
  let tokens: string[] = [];
  for (const token of [...(source.replaceAll(/`\r?\n/g, ' ').match(POWERSHELL_TOKEN) ?? []), ';']) {
    if (!/^[#;|&(){}\n]/.test(token)) {
      const expanded = token.replaceAll(
        /\$\{(?:env:)?([^}]+)\}|\$(?:env:)?(\w+)/gi,
        (all, braced?: string, bare?: string) => valueOf(braced ?? bare ?? '', context) ?? all,
      );
      tokens.push(
        expanded.replaceAll(/["'`]/g, '').replace(/^~(?=[\\/]|$)/, () => nativePath(context.scope.home)),
      );
    } else if (tokens.length > 0) {
      run(tokens[1] === '=' ? tokens.slice(2) : tokens, tokens.join(' '), undefined, context);
      tokens = [];
    }
  }
}
