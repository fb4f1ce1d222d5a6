// Commands that only look. The list errs on the short side: anything else asks, or runs in the sandbox.
import { isPlainAssignment } from './start.ts';
import type { Step } from './step.ts';
import { isUnknown } from './words.ts';

/** No argument makes these change anything. */
const ALWAYS = new Set(
  `: [ basename cat cd cksum cmp column comm cut df diff dirname du echo egrep false fgrep fold free getconf grep groups
  head hexdump id jq ls lsblk lscpu lsmod lspci lsusb md5sum nl nproc od paste pgrep pidof popd printenv ps pushd pwd readlink
  realpath rev seq sha1sum sha256sum sleep stat strings tac tail test tr true type uname uptime vmstat wc which who whoami`.split(
    /\s+/,
  ),
);

const without = (pattern: RegExp) => (args: string[]) => !args.some((arg) => pattern.test(arg));
const matching = (pattern: RegExp) => (args: string[]) => pattern.test(args.join(' '));

const GIT_LOOKS =
  /^(--no-pager )?((status|diff|log|show|blame|grep|shortlog|describe|rev-parse|rev-list|ls-files|ls-tree|cat-file|merge-base)( |$)|(branch|tag|remote)( (-[avrl]+|--list|--all|--show-current))*$|(stash|worktree) list$)/;

/** These only look when their arguments say so. */
const SOMETIMES = new Map<string, (args: string[]) => boolean>([
  ['find', without(/^-(delete|fprint|fls|exec|ok)/)],
  ['rg', without(/^--(pre|hostname-bin)/)],
  ['sort', without(/^-\w*o|^--(o|co)/)],
  ['tree', without(/^-\w*[oR]/)],
  ['file', without(/^-\w*C|^--co/)],
  ['printf', without(/^-v/)],
  ['uniq', (args) => args.filter((arg) => !/^-./.test(arg)).length <= 1],
  ['sed', matching(/^-n (\d+|\$)(,(\d+|\$))?p( [^- ]\S*)*$/)],
  ['git', (args) => GIT_LOOKS.test(args.join(' ')) && without(/^-\w*O|^--(ou|op|ext|textc|filters)/)(args)],
  ['date', matching(/^(-u ?)?(\+.*)?$/)],
  ['hostname', matching(/^(-[Iifs])?$/)],
  ['env', matching(/^$/)],
  ['set', matching(/^[-+][euxo]+( pipefail)?$/)],
  ['export', (args) => args.every(isPlainAssignment)],
  ['command', matching(/^-[vV] /)],
  ['top', matching(/^-b/)],
  ['dmesg', matching(/^(-[THk]+)?$/)],
  ['journalctl', without(/^--(vac|rot|fl|sy|rel|sm|set|upd|cursor-)/)],
  ['systemctl', matching(/^(status|show|cat|is-\w+|list-[\w-]+)( [^-]\S*| --no-pager)*$/)],
  ['ip', matching(/^(-\w+ )*(a|addr|address|l|link|r|route|n|neigh)( (show|list)( .*)?)?$/)],
  [
    'ros2',
    matching(
      /^(topic|node|service|action|param|pkg|interface) (list|info|echo|hz|bw|delay|type|get|show)( |$)/,
    ),
  ],
]);

/** In cmd, names such as `sort`, `date` and `find` are other programs. */
const ON_WINDOWS = /^(echo|dir|type|cd|chdir|pushd|popd|ver|findstr|where|whoami|tasklist|git|)$/;

/** Writing to these changes no file. */
export function isSink(path: string): boolean {
  return /^\/dev\/(null|zero|stdout|stderr|tty|fd\/\d+)$|^\/proc\/self\/fd\/[12]$|^>\(/.test(path);
}

/** Whether the step changes nothing. What a launcher starts has steps of its own. */
export function onlyLooks(step: Step): boolean {
  const [name = '', ...args] = step.words;
  if (step.unreadable || step.script || !step.writes.every(isSink)) return false;
  if (step.prefix.some((word) => word !== 'xargs')) return false;
  // bash runs a substitution in an array subscript, even a quoted one.
  if (/\w\[.{0,200}(\$\(|`)/.test(step.text)) return false;
  if (step.shell !== 'sh' && !step.isLauncher) {
    if (!ON_WINDOWS.test(name.toLowerCase())) return false;
    if (step.program !== 'git') return true;
  }
  if (step.isLauncher || name === '' || ALWAYS.has(name)) return true;
  // An expansion could turn out to be any option.
  return !args.some(isUnknown) && (SOMETIMES.get(name)?.(args) ?? false);
}
