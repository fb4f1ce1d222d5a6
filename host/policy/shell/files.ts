// Which files the common programs read and write, going by their arguments.
import { posix } from 'node:path';
import { foundPaths } from './launchers.ts';
import { hasOption, optionOf, readArguments } from './options.ts';
import type { FileUse } from './step.ts';
import { filesOnWindows } from './windows-programs.ts';

/** They may name a file, and never show what is in it. */
const OPENS_NOTHING = new Set(
  'echo printf ls stat test [ cd pushd du df find which type dirname basename realpath readlink export touch mkdir rm rmdir chmod chown'.split(
    ' ',
  ),
);
const TAKES_PATTERN = /^([ef]?grep|rg|sed|[gm]?awk|jq)$/;
const RECURSIVE = '-r -R --recursive';

function readsOf(program: string, args: string[]): string[] {
  if (OPENS_NOTHING.has(program)) return [];
  if (/^(s?cp|mv|rsync)$/.test(program))
    return copied(args.filter((arg) => program !== 'rsync' || arg !== '-t')).sources;
  const hasPatternOption = args.some((arg) => /^-(\w*[ef]|-regexp|-file|-expression)/.test(arg));
  const pattern =
    TAKES_PATTERN.test(program) && !hasPatternOption ? args.findIndex((arg) => !arg.startsWith('-')) : -1;
  return args
    .filter((_arg, at) => at !== pattern)
    .map((arg) => arg.replace(/^(-*[\w-]+=@?|@|-\w(?=[./]))/, ''))
    .filter((arg) => arg !== '' && !arg.startsWith('-'));
}

/** `cp a b/` writes `b/a` and `cp a b` may write either, so both count. */
function copied(args: string[], valued = ''): { sources: string[]; targets: string[] } {
  const parsed = readArguments(args, `-t --target-directory ${valued}`);
  const folder = optionOf(parsed, '-t --target-directory');
  const sources = folder ? parsed.operands : parsed.operands.slice(0, -1);
  const target = folder ?? parsed.operands.at(-1);
  if (target === undefined || /^[^/]+:/.test(target)) return { sources, targets: [] };
  return { sources, targets: [target, ...sources.map((source) => `${target}/${posix.basename(source)}`)] };
}

function valueOf(args: string[], names: string): string[] {
  const value = optionOf(readArguments(args, names), names);
  return value && value !== '-' ? [value] : [];
}

function tar(args: string[]): Partial<FileUse> {
  const dashed = args.map((arg, at) => (at === 0 && !arg.startsWith('-') ? `-${arg}` : arg));
  const parsed = readArguments(dashed, '-f -C --file --directory --exclude');
  const folder = optionOf(parsed, '-C --directory') ?? '.';
  const archive = valueOf(dashed, '-f --file');
  if (hasOption(parsed, '-x --extract')) return { reads: archive, writes: [`${folder}/$FOLDER/$FILE`] };
  if (!hasOption(parsed, '-c -r -u --create --append --update')) return { reads: archive };
  return {
    reads: parsed.operands.map((name) => (/^[/$]/.test(name) ? name : `${folder}/${name}`)),
    writes: archive,
  };
}

function editedInPlace(args: string[]): string[] {
  const parsed = readArguments(args, '-e -f --expression --file');
  if (!args.some((arg) => /^(-[a-zA-Z]*i|--in-place)/.test(arg))) return [];
  return parsed.operands.slice(hasOption(parsed, '-e -f --expression --file') ? 0 : 1).filter(Boolean);
}

function knownUse(program: string, args: string[]): Partial<FileUse> {
  const parsed = readArguments(args);
  const { operands } = parsed;
  switch (program) {
    case 'rm':
    case 'rmdir':
    case 'unlink':
      return { removes: operands, trees: hasOption(parsed, RECURSIVE) ? operands : [] };
    case 'find':
      return args.includes('-delete') ? { removes: foundPaths(args), trees: foundPaths(args) } : {};
    case 'mv': {
      const { sources, targets } = copied(args);
      return { removes: sources, trees: sources, writes: targets };
    }
    case 'rsync': {
      const { targets } = copied(
        args.filter((arg) => arg !== '-t'),
        '-e --exclude --include',
      );
      return {
        writes: targets,
        trees: args.some((arg) => arg.startsWith('--delete')) ? targets.slice(0, 1) : [],
      };
    }
    case 'cp':
    case 'scp':
    case 'ln':
      return { writes: operands.length > 1 ? copied(args).targets : [] };
    case 'install':
      return { writes: hasOption(parsed, '-d') ? operands : copied(args, '-m -o -g').targets };
    case 'chmod':
    case 'chown':
    case 'chgrp':
    case 'chattr':
    case 'setfacl': {
      // A mode such as -x reads as an option, which leaves the path as the first operand.
      const paths = operands.filter(
        (operand, at) => at > 0 || operands.length === 1 || operand.includes('/'),
      );
      return { writes: paths, trees: hasOption(parsed, '-R --recursive') ? paths : [] };
    }
    case 'tee':
    case 'touch':
    case 'mkdir':
    case 'mknod':
    case 'truncate':
    case 'shred':
    case 'sponge':
    case 'vi':
    case 'vim':
    case 'nano':
    case 'ed':
      return { writes: readArguments(args, '-s -m -n --size').operands };
    case 'sed':
    case 'perl':
      return { writes: editedInPlace(args) };
    case 'dd':
      return { writes: args.filter((arg) => arg.startsWith('of=')).map((arg) => arg.slice('of='.length)) };
    case 'tar':
      return tar(args);
    case 'git': {
      // `git clean -x` removes ignored files, which moss's runs are. Git spares them unless it is forced twice.
      if (!operands.includes('clean') || !hasOption(parsed, '-x -X') || hasOption(parsed, '-n --dry-run'))
        return {};
      const forces = args.join(' ').match(/(?<=(^| )-[a-zA-Z]*)f|--force/g) ?? [];
      const sparesMoss =
        !hasOption(parsed, '-X') && /(-e ?|--exclude[ =])\/?\.moss\/?( |$)/.test(args.join(' '));
      const takesMoss =
        forces.length > 1 ? !sparesMoss : operands.length === 1 && !hasOption(parsed, '-e --exclude');
      return { removes: takesMoss ? ['.moss'] : [] };
    }
    case 'unzip':
      return { writes: valueOf(args, '-d') };
    case 'curl':
    case 'sort':
    case 'time':
    case 'strace':
      return { writes: valueOf(args, '-o --output') };
    case 'wget':
      return { writes: valueOf(args, '-O -P --output-document --directory-prefix') };
    default:
      return {};
  }
}

/** Paths as written. A program that is not known here is taken to read its arguments. */
export function filesOf(program: string, args: string[], isWindows: boolean): FileUse {
  const known = (isWindows ? filesOnWindows(program, args) : undefined) ?? knownUse(program, args);
  const { reads = readsOf(program, args), writes = [], trees = [], removes = [] } = known;
  return { reads, writes: [...writes, ...removes], trees, removes };
}
