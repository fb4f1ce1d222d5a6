// What the model's commands may not do to a shared lab, in any mode and under any allow rule.
import { describeStep } from './commands.ts';
import { ask, deny, type Decision } from './decision.ts';
import type { Step } from './shell/step.ts';

/** As a program, as `npx moss-edge@1`, as `node dist/moss.js`, or as a variable whose value is not known. */
const MOSS = /(^|[\\/])moss(-edge)?(@[^/]*|\.\w+)?$|^["']?[$`]/i;
const EXPANDS = /[$`*?{]/;

const DEEDS = new Map([
  ['reboot', 'reboots a board'],
  ['power', "switches a board's power, or changes how that is done"],
  ['release', 'ends a reservation'],
  ['reserve', 'keeps a board from other people'],
]);

/** The programs that people give as power commands, and the arguments with which those switch something. */
const SWITCHES: [program: RegExp, args: RegExp][] = [
  [/^labgrid-client$/, /\b(power|pw)\b.* (on|off|cycle)\b/],
  [/^ipmitool$/, /\bpower (on|off|cycle|reset|soft)\b/],
  [/^uhubctl$/, /(^| )(-a|--action)/],
  [/^(kasa|pduclient)$/, /\b(on|off|toggle|reboot)\b/],
  [/^(sispmctl|ykushcmd)$/, /(^| )-[oftdu]/],
];

/** The words after `moss … device`, if that is what the step runs. */
function deviceArguments({ words }: Step): string[] | undefined {
  const at = words.findIndex((word) => MOSS.test(word));
  const group = words.indexOf('device', at);
  return at < 0 || group < 0 ? undefined : words.slice(group + 1);
}

export function mayShip({ words }: Step): boolean {
  const at = words.findIndex((word) => MOSS.test(word));
  return at >= 0 && words.includes('ship', at);
}

export function guardLab(step: Step): Decision | undefined {
  const subject = describeStep(step);
  if (/\bMOSS_PERSON=/.test(step.text)) return ask(`${subject} acts under another person's name.`);
  const text = step.words.slice(1).join(' ');
  if (SWITCHES.some(([program, args]) => program.test(step.program) && args.test(text)))
    return ask(`${subject} switches a board's power.`);
  const args = deviceArguments(step);
  if (!args || (args.at(-1) === '--help' && args.length <= 2)) return undefined;
  const [action = '', ...rest] = args.filter((word) => !word.startsWith('-'));
  const isUnknown = EXPANDS.test(action) || (action === '' && step.prefix.includes('xargs'));
  const setsPower = action === 'add' && args.some((word) => word.startsWith('--power-'));
  const deed = isUnknown
    ? 'may reboot a board or end a reservation'
    : DEEDS.get(setsPower ? 'power' : action);
  if (deed === undefined) return undefined;
  if (args.includes('--force'))
    return deny(`${subject} overrides other people's reservations, which only a person may do.`);
  const onlyLists =
    action === 'reserve' && rest.length === 0 && args.slice(1).every((word) => /^--(json|list)$/.test(word));
  return onlyLists && !step.prefix.includes('xargs') ? undefined : ask(`${subject} ${deed}.`);
}
