// What the programs of cmd and PowerShell start, read and write. Names are in lower case.
import { posix } from 'node:path';
import type { Launch } from './launchers.ts';
import type { FileUse, Shell } from './step.ts';

/** No file can stand in for these. */
export const CMD_BUILT_IN =
  /^(call|cd|chdir|cls|copy|del|dir|echo|erase|exit|for|goto|if|md|mkdir|mklink|move|popd|pushd|rd|ren|rename|rmdir|set|setlocal|endlocal|start|type|ver)$/i;

/** In the order that cmd tries them. */
const ENDINGS = ['.com', '.exe', '.bat', '.cmd'];
const SWITCH = /^(\/[a-z?+-]{1,5}(:.*)?|-[a-z].*)$/i;

export function programOnWindows(name: string): string {
  return posix
    .basename(name.replaceAll('\\', '/'))
    .toLowerCase()
    .replace(/\.(com|exe|bat|cmd)$/, '');
}

/** The files that a name may stand for. cmd looks in the current folder before the PATH. */
export function filesNamed(name: string, shell: Shell): string[] {
  const hasFolder = /[\\/]/.test(name);
  if (name === '' || CMD_BUILT_IN.test(name) || (shell === 'powershell' && !hasFolder)) return [];
  if (/\.(com|exe|bat|cmd|ps1|sh|py|js)$/i.test(name)) return [name];
  return [...(shell === 'powershell' ? ['.ps1'] : []), ...ENDINGS].map((ending) => name + ending);
}

export function shellOfScript(path: string): Shell | undefined {
  return /\.(bat|cmd)$/i.test(path) ? 'cmd' : /\.ps1$/i.test(path) ? 'powershell' : undefined;
}

function powerShell(args: string[]): Launch[] {
  const valued = /^[-/](ex|ep|w|v|inp|o|config|psc)/i;
  const at = args.findIndex(
    (arg, index) =>
      /^[-/](c|f|e|ec|en\w*|com\w*|file?)$/i.test(arg) ||
      (!/^[-/]/.test(arg) && !valued.test(args[index - 1] ?? '')),
  );
  const [first = '', ...rest] = at < 0 ? [] : args.slice(at);
  const [value = '', ...others] = rest;
  if (/^[-/]f/i.test(first)) return [{ kind: 'file', path: value, args: others }];
  if (/^[-/]e/i.test(first))
    return [{ kind: 'shell', shell: 'powershell', source: Buffer.from(value, 'base64').toString('utf16le') }];
  const words = /^[-/]/.test(first) ? rest : [first, ...rest];
  // PowerShell looks for no script in the current folder, but `pwsh accept.ps1` runs one.
  const source = words.join(' ').replace(/^(?=[\w-]+\.ps1\b)/i, './');
  return [{ kind: 'shell', shell: 'powershell', source }];
}

/** Undefined for a program that is not Windows' own. */
export function launchesOnWindows(program: string, args: string[]): Launch[] | undefined {
  switch (program) {
    case 'cmd': {
      const at = args.findIndex((arg) => /^\/[ck]/i.test(arg));
      if (at < 0) return [{ kind: 'input' }];
      const text = args.slice(at).join(' ').slice('/c'.length).trim();
      return [
        {
          kind: 'shell',
          shell: 'cmd',
          source: text.replace(/^"((?:"|[^"]*").*)$/s, (all, rest: string) =>
            rest.endsWith('"') ? rest.slice(0, -1) : all,
          ),
        },
      ];
    }
    case 'powershell':
    case 'pwsh':
      return powerShell(args);
    case 'call':
      return args[0]?.startsWith(':') ? [] : [{ kind: 'words', words: args }];
    case 'start':
    case 'start-process':
      // A first word in quotes is the window's title, and the quotes are gone by now.
      return [0, 1].map((skipped) => ({
        kind: 'words',
        words: args
          .filter(
            (arg, at) =>
              arg !== '' && (at > args.findIndex((one) => one && !SWITCH.test(one)) || !SWITCH.test(arg)),
          )
          .slice(skipped),
      }));
    case 'invoke-expression':
    case 'iex':
      return [{ kind: 'shell', shell: 'powershell', source: args.join(' ') }];
    case 'py':
      return args
        .filter((arg) => /\.py$/i.test(arg))
        .slice(0, 1)
        .map((path) => ({ kind: 'file', path, args: [], isShell: false }));
    case 'timeout':
    case 'find':
      return [];
    default:
      return undefined;
  }
}

/** With a switch that recurses, `a\*` reaches all that `a` holds, hidden or not. */
const wholeOf = (path: string): string => path.replace(/(^|[\\/])\*(\.\*)?$/, '$1.');

/** Undefined for a program that is not Windows' own. */
export function filesOnWindows(program: string, args: string[]): Partial<FileUse> | undefined {
  const operands = args
    .map((arg) => arg.replace(/^-(literal)?path:/i, ''))
    .filter((arg) => !SWITCH.test(arg));
  const has = (pattern: RegExp): boolean => args.some((arg) => pattern.test(arg));
  const [sources, target] = [operands.slice(0, -1), operands.slice(-1)];
  if (/^(del|erase|rd|rmdir|remove-item|ri|rm)$/.test(program)) {
    const paths = operands.flatMap((operand) => operand.split(/[,;]/)).filter(Boolean);
    const trees = has(/^(\/s|-f?r\w*(:.*)?|--recursive)$/i) ? paths.map(wholeOf) : [];
    return { reads: [], removes: trees.length > 0 ? trees : paths, trees };
  }
  if (/^(move|move-item|mi)$/.test(program))
    return { reads: sources, removes: sources, trees: sources, writes: target };
  if (/^(ren|rename|rename-item)$/.test(program)) return { removes: sources, trees: sources };
  if (/^(copy|xcopy|copy-item)$/.test(program)) return { reads: sources, writes: target };
  if (program === 'robocopy') {
    const [from, to] = [operands.slice(0, 1), operands.slice(1, 2)];
    return {
      reads: from,
      writes: to,
      trees: [...(has(/^\/(mir|purge)$/i) ? to : []), ...(has(/^\/move?$/i) ? from : [])],
    };
  }
  if (
    program === 'takeown' ||
    (program === 'icacls' && has(/^\/(grant|deny|reset|setowner|remove|inheritance)/i))
  ) {
    const paths = operands.slice(0, 1).map(wholeOf);
    return { reads: [], writes: paths, trees: has(/^\/[rt]$/i) ? paths : [] };
  }
  if (/^(md|mkdir|mklink|new-item|set-content|add-content|clear-content|out-file)$/.test(program))
    return { reads: [], writes: operands.slice(0, 1) };
  if (/^(type|more|fc|get-content|gc)$/.test(program)) return { reads: operands };
  if (program === 'findstr')
    return { reads: [...operands, ...args.flatMap((arg) => /^\/[fgd]:(.+)/i.exec(arg)?.[1] ?? [])] };
  return /^(dir|where|set|exit|goto|chdir)$/.test(program) ? { reads: [] } : undefined;
}
