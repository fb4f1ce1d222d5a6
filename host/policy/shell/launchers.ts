// Programs that run other programs, and what each one runs.
import { type Arguments, hasOption, optionOf, readArguments, readLeadingOptions } from './options.ts';
import { CONTAINER, type Shell } from './step.ts';

interface Target {
  cwd?: string;
  remote?: string;
}

export type Launch =
  | ({ kind: 'words'; words: string[] } & Target)
  /** Shell text, with its `$0`, `$1` and so on. */
  | ({ kind: 'shell'; source: string; args?: string[]; shell?: Shell } & Target)
  /** Shell text from standard input. */
  | ({ kind: 'input' } & Target)
  /** Without `isShell`, the file's first line decides. */
  | ({ kind: 'file'; path: string; args: string[]; isShell?: boolean } & Target)
  /** Another language. Without `code`, it comes from standard input. */
  | { kind: 'code'; code?: string };

/** Each wrapper's options that take a value, and how many operands come before the command. */
const WRAPPERS = new Map<string, [valued: string, skipped?: number]>([
  ['sudo', ['-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --chdir']],
  ['doas', ['-u -C']],
  ['pkexec', ['--user']],
  ['env', ['-u -C -S --unset --chdir --split-string']],
  ['timeout', ['-s -k --signal --kill-after', 1]],
  ['nice', ['-n --adjustment']],
  ['ionice', ['-c -n --class --classdata']],
  ['chrt', ['', 1]],
  ['taskset', ['', 1]],
  ['stdbuf', ['-i -o -e']],
  ['time', ['-f -o --format --output']],
  ['exec', ['-a']],
  ['chroot', ['', 1]],
  ['nsenter', ['-t -S -G --target']],
  ['strace', ['-e -o -p -s -u -E']],
  ['ltrace', ['-e -o -p -s -u']],
  ['sshpass', ['-p -f -d -P']],
  ['systemd-run', ['-u -p -E --unit --property --setenv --on-active --on-calendar --uid']],
  ['npx', ['-p --package']],
  ...'nohup setsid command builtin busybox toybox unbuffer unshare valgrind fakeroot caffeinate'
    .split(' ')
    .map((name): [string, [string]] => [name, ['']]),
]);

/** These change when or how often a command runs, and nothing of what it may do. */
const TRANSPARENT = new Set('timeout nice ionice stdbuf nohup command builtin exec env eval find'.split(' '));
const SHELLS = new Set('sh bash dash ash zsh ksh mksh'.split(' '));
const INTERPRETER = /^(python[\d.]*|node|tsx|perl|ruby|lua)$/;
const SSH_VALUED = '-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w';

export function isTransparent(program: string): boolean {
  return TRANSPARENT.has(program) || SHELLS.has(program);
}

function wrapped(program: string, args: string[], valued: string, skipped = 0): Launch[] {
  const parsed = readLeadingOptions(args, valued);
  const words = parsed.operands.slice(skipped).filter((word, at) => at > 0 || word !== '-');
  if (program === 'command' && hasOption(parsed, '-v -V')) return [];
  const split = program === 'env' ? optionOf(parsed, '-S --split-string') : undefined;
  if (split !== undefined) return [{ kind: 'shell', source: [split, ...words].join(' ') }];
  if (words.length === 0) return program === 'sudo' && hasOption(parsed, '-s -i') ? [{ kind: 'input' }] : [];
  const cwd = optionOf(parsed, program === 'env' ? '-C --chdir' : '-D --chdir');
  return [{ kind: 'words', words, ...(cwd ? { cwd } : {}) }];
}

function shell(args: string[]): Launch[] {
  const parsed = readLeadingOptions(
    args.map((arg) => arg.replace(/^\+(?=[a-zA-Z]+$)/, '-')),
    '-o -O --rcfile --init-file',
  );
  const [first, ...rest] = parsed.operands;
  if (hasOption(parsed, '--version --help')) return [];
  const startUp = optionOf(parsed, '--rcfile --init-file');
  if (hasOption(parsed, '-c'))
    return [...sourced(startUp ? [startUp] : []), { kind: 'shell', source: first ?? '', args: rest }];
  if (first === undefined || hasOption(parsed, '-s')) return [{ kind: 'input' }];
  return sourced(parsed.operands);
}

function sourced([path, ...args]: string[]): Launch[] {
  if (path === undefined) return [];
  return path === '-' || path === '/dev/stdin'
    ? [{ kind: 'input' }]
    : [{ kind: 'file', path, args, isShell: true }];
}

function interpreter(program: string, args: string[]): Launch[] {
  const inline = program.startsWith('python') ? '-c' : '-e -E -p --eval --print';
  const parsed = readLeadingOptions(args, `${inline} -m -W -X -r -I --require --import`);
  const code = optionOf(parsed, inline);
  const [path, ...rest] = parsed.operands;
  if (code !== undefined) return [{ kind: 'code', code }];
  if (hasOption(parsed, '-m')) return [];
  return path === undefined || path === '-'
    ? [{ kind: 'code' }]
    : [{ kind: 'file', path, args: rest, isShell: false }];
}

function xargs(args: string[], input: string | undefined): Launch[] {
  const parsed = readLeadingOptions(args, '-a -d -E -I -L -n -P -s --max-args --max-procs --delimiter');
  const items = input?.split(/\s+/).filter(Boolean) ?? ['$INPUT'];
  const mark = optionOf(parsed, '-I') ?? (hasOption(parsed, '-i --replace') ? '{}' : undefined);
  if (parsed.operands.length === 0) return [];
  if (!mark) return [{ kind: 'words', words: [...parsed.operands, ...items] }];
  return (input?.split('\n').filter(Boolean) ?? items).map((item) => ({
    kind: 'words',
    words: parsed.operands.map((word) => word.split(mark).join(item)),
  }));
}

/** What `find` will hand to an action: everything below its roots, or some of it if there is a test. */
export function foundPaths(args: string[]): string[] {
  const rest = args.filter((arg) => !/^-[HLP]$/.test(arg));
  const end = rest.findIndex((arg) => /^[-(!]/.test(arg));
  const roots = end === 0 || rest.length === 0 ? ['.'] : rest.slice(0, end < 0 ? undefined : end);
  const isFiltered = args.some((arg) =>
    /^-(i?name|i?path|i?regex|[acm](time|min)|newer|size|empty)$/.test(arg),
  );
  const name = args.find((_arg, at) => args[at - 1] === '-name') ?? '$FILE';
  return roots.map((root) => `${root}/${isFiltered ? `$FOLDER/${name}` : '*'}`);
}

function findActions(args: string[]): Launch[] {
  return args.flatMap((arg, at) => {
    if (!/^-(exec|ok)(dir)?$/.test(arg)) return [];
    const rest = args.slice(at + 1);
    const end = rest.findIndex((word) => word === ';' || word === '+');
    return foundPaths(args).map((path): Launch => ({
      kind: 'words',
      words: rest.slice(0, end < 0 ? undefined : end).map((word) => word.split('{}').join(path)),
    }));
  });
}

function joined(words: string[], target: Target = {}): Launch[] {
  return [
    words.length > 0 ? { kind: 'shell', source: words.join(' '), ...target } : { kind: 'input', ...target },
  ];
}

function ssh(args: string[]): Launch[] {
  const [remote, ...rest] = readLeadingOptions(args, SSH_VALUED).operands;
  return remote === undefined ? [] : joined(readLeadingOptions(rest, SSH_VALUED).operands, { remote });
}

/** A copy to or from another machine is judged there as the write or read that it is. */
function remoteCopies(args: string[]): Launch[] {
  const { operands } = readArguments(args, '-P -i -o -F -J -e --exclude --include');
  return operands.flatMap((operand, at): Launch[] => {
    const [, remote, path] = /^([^/:]+):(.*)$/.exec(operand) ?? [];
    if (remote === undefined) return [];
    return [
      { kind: 'shell', source: `${at === operands.length - 1 ? 'tee' : 'cat'} ${path || '.'}`, remote },
    ];
  });
}

/** moss itself, started from the model's shell, is one more way to a board. */
function moss(args: string[]): Launch[] {
  const parsed = readArguments(
    args,
    '--run --start --health --build --device --devices --label --canary --concurrency --name --timeout --cwd --env --source',
  );
  const [command, action = '', ...rest] = parsed.operands;
  if (command === 'device' && action === 'cp') return [{ kind: 'words', words: ['scp', ...rest] }];
  const takesId = command === 'device' && !hasOption(parsed, '--device --devices --label --all');
  const named = takesId ? rest.shift() : optionOf(parsed, '--device --devices');
  return (named ?? 'a board')
    .split(/[,，]/)
    .flatMap((id) => mossOn(id.trim(), parsed, [command ?? '', action, ...rest]));
}

function mossOn(remote: string, parsed: Arguments, [command, action = '', ...words]: string[]): Launch[] {
  if (command === 'device' && action === 'shell' && words.length === 0) return [{ kind: 'input', remote }];
  if (command === 'device' && (action === 'exec' || action === 'shell')) {
    return words.length > 1 ? [{ kind: 'words', words, remote }] : joined(words, { remote });
  }
  // Whoever gathers the scripts gives a check file as the commands that it holds.
  if (command === 'check' && /\.(ya?ml|json)$/i.test(action))
    return [{ kind: 'file', path: action, args: [], isShell: true, remote }];
  return ['--run', '--build', '--start', '--health'].flatMap((name) => {
    const source = optionOf(parsed, name);
    return source ? joined([source], { remote }) : [];
  });
}

/** `su -c`, `script -c` and `flock FILE -c` take shell text; some take plain words as well. */
function withCommandOption(program: string, args: string[]): Launch[] {
  const valued = '-c --command -s --shell -u --user -w --timeout';
  const source = optionOf(readArguments(args, valued), '-c --command');
  const { operands } = readLeadingOptions(args, valued);
  const words = operands.slice(program === 'flock' ? 1 : 0);
  const takesWords = program === 'flock' || (program === 'runuser' && args.includes('-u'));
  if (takesWords && !/^(-c|--command)$/.test(words[0] ?? '-c')) return [{ kind: 'words', words }];
  return source === undefined ? (program === 'flock' ? [] : [{ kind: 'input' }]) : joined([source]);
}

function inContainer([action, ...args]: string[]): Launch[] {
  const valued =
    '-e -u -v -w -p --env --user --volume --workdir --name --network --net --device --runtime --gpus --ipc';
  const words = readLeadingOptions(args, valued).operands.slice(1);
  return (action === 'exec' || action === 'run') && words.length > 0
    ? [{ kind: 'words', words, remote: CONTAINER }]
    : [];
}

function multiplexer(args: string[]): Launch[] {
  const { operands } = readArguments(args, '-s -t -n -c -S -L -X');
  const words = operands.filter((word) => !/^(new(-\w+)?|send(-keys)?|split-window|Enter|C-m)$/.test(word));
  return words.length > 0 ? joined(words) : [];
}

/** What this command line runs besides, or instead of, its own program. `input` is its standard input. */
export function launchesOf(program: string, args: string[], input: string | undefined): Launch[] {
  const wrapper = WRAPPERS.get(program);
  if (wrapper) return wrapped(program, args, ...wrapper);
  if (SHELLS.has(program)) return shell(args);
  if (INTERPRETER.test(program)) return interpreter(program, args);
  switch (program) {
    case 'source':
    case '.':
      return sourced(args);
    case 'eval':
      return [{ kind: 'shell', source: args.join(' ') }];
    case 'trap':
      return args.length > 1 && !args[0]?.startsWith('-') ? joined(args.slice(0, 1)) : [];
    case 'alias':
      return args.flatMap((arg) => (arg.includes('=') ? joined([arg.slice(arg.indexOf('=') + 1)]) : []));
    case 'watch':
      return joined(readLeadingOptions(args, '-n --interval').operands);
    case 'at':
    case 'batch':
      return [{ kind: 'input' }];
    case 'su':
    case 'runuser':
    case 'script':
    case 'flock':
      return withCommandOption(program, args);
    case 'tmux':
    case 'screen':
      return multiplexer(args);
    case 'awk':
    case 'gawk':
      return [{ kind: 'code', code: args.join(' ') }];
    case 'uv':
    case 'poetry':
    case 'pipenv':
      return args[0] === 'run' ? wrapped(program, args.slice(1), '--with --python --project') : [];
    case 'docker':
    case 'podman':
      return inContainer(args);
    case 'xargs':
      return xargs(args, input);
    case 'find':
      return findActions(args);
    case 'ssh':
      return ssh(args);
    case 'scp':
    case 'rsync':
      return remoteCopies(args);
    case 'adb':
      return args.includes('shell') ? joined(args.slice(args.indexOf('shell') + 1), { remote: 'adb' }) : [];
    case 'moss':
    case 'moss-edge':
      return moss(args);
    default:
      return [];
  }
}

/** Whether the program does nothing of its own beyond what it launches. */
export function onlyLaunches(program: string, launches: Launch[]): boolean {
  const isWrapper = WRAPPERS.has(program) || SHELLS.has(program) || program === 'eval' || program === 'xargs';
  return (
    isWrapper && launches.length > 0 && launches.every(({ kind }) => kind === 'words' || kind === 'shell')
  );
}

const SPAWN =
  /\b(?:system|popen|subprocess\.\w+|Popen|check_(?:call|output)|exec(?:File)?Sync|spawn(?:Sync)?)\s*\(\s*f?(?=["'[])([^)\n]{1,500})/g;
const STRING = /"([^"]*)"|'([^']*)'/g;

/** The shell commands that a Python, JavaScript or Perl program spells out in full. A search, not a parse. */
export function commandsInCode(code: string): string[] {
  return [...code.matchAll(SPAWN)].map(([, args = '']) =>
    [...args.replace(/,\s*\w+\s*=.*/, '').matchAll(STRING)]
      .map(([, double, single]) => double ?? single)
      .join(' '),
  );
}
