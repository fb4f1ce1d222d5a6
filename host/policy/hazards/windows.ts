// What wrecks a Windows host.
import { mayBeWithin, mayHold } from '../paths.ts';
import type { Step } from '../shell/step.ts';
import { driveOf, isOnWindows, nativePath } from '../windows-paths.ts';
import type { Hazard } from './hazard.ts';

/** On any drive. The short names are those that Windows gives. */
const VITAL = [
  'Windows',
  'Program Files',
  'Program Files (x86)',
  'PROGRA~1',
  'PROGRA~2',
  'ProgramData',
  'PROGRA~3',
  'Users/*',
  'Boot',
  'EFI',
];

/** Tried on the program's name and its arguments. */
const COMMANDS: [RegExp, string][] = [
  [
    /^(format( .*)? [a-z]:|diskpart|format-volume|clear-disk|initialize-disk|remove-partition)/i,
    'formats or partitions a disk',
  ],
  [/^(stop|restart)-computer\b/i, 'restarts or powers off the machine'],
  [/^(bcdedit .*\/(delete|set|import|createstore)|bootsect|bootrec)/i, 'changes how the machine starts'],
  [/^(vssadmin delete|wbadmin delete|wmic shadowcopy .*delete)/i, "deletes the system's backups"],
  [
    /^(reg delete|remove-item( -\w+)*) (hk(lm|cu|cr|u)|hkey_\w+):?(\\(software|system|sam|security))?\\?( |$)/i,
    'deletes a whole part of the registry',
  ],
  [
    /^taskkill (?!.*\/fi )(.* )?\/im (\*|(csrss|wininit|winlogon|lsass|smss|svchost)(\.exe)?)( |$)/i,
    'kills processes that Windows needs',
  ],
];

const wreck = (what: string): Hazard => ({ kind: 'destructive', what, wrecks: true });

function writeHazard(path: string): Hazard | undefined {
  if (/^\/dev\/physicaldrive/i.test(path)) return wreck('writes to a whole disk');
  const system = `${driveOf(path)}/Windows`;
  // A name that is not known yet, such as C:\%NAME%, is no reason to refuse for good.
  const isSystem = isOnWindows(path) && !/^\/\w+:\/[$*]/.test(path) && mayBeWithin(path, system);
  if (!isSystem || /^\/\w:\/windows\/temp\//i.test(path)) return undefined;
  return wreck(`changes the system's ${nativePath(path)}`);
}

function treeHazard(path: string): Hazard | undefined {
  if (!/^\/[A-Z]:/.test(path) || !VITAL.some((folder) => mayHold(path, `${driveOf(path)}/${folder}`)))
    return undefined;
  return wreck(`removes or changes everything in ${nativePath(path)}`);
}

export function windowsHazards({ program, words, trees, writes, home }: Step): (Hazard | undefined)[] {
  if (!isOnWindows(home)) return [];
  const line = [program, ...words.slice(1)].join(' ');
  const [, what] = COMMANDS.find(([pattern]) => pattern.test(line)) ?? [];
  return [
    what && !line.endsWith(' /?') ? wreck(what) : undefined,
    ...trees.map(treeHazard),
    ...writes.map(writeHazard),
  ];
}
