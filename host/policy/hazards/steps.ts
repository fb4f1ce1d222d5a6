import { UNREAD, type Step } from '../shell/step.ts';
import { readHazard, treeHazard, writeHazard } from './files.ts';
import type { Hazard } from './hazard.ts';
import { programHazard } from './programs.ts';
import { windowsHazards } from './windows.ts';

const HARDWARE_LIBRARY =
  /^[ \t]*(import|from) +((Hobot|RPi|Jetson)\.GPIO|gpiod|gpiozero|pigpio|lgpio|periphery|can)\b/m;
const PUBLISHES_VELOCITY = /(create_publisher|Publisher)\([^)]{0,200}cmd_vel/;

function codeHazards({ code = '', home }: Step): (Hazard | undefined)[] {
  const moves = HARDWARE_LIBRARY.test(code.replaceAll(';', '\n')) || PUBLISHES_VELOCITY.test(code);
  const opened = [...code.matchAll(/\bopen\(\s*f?["'](\/[^"']+)["']\s*(,\s*["'](?:[wa]|r\+))?/g)];
  return [
    moves ? { kind: 'motion', what: 'runs code that drives pins, a bus or cmd_vel' } : undefined,
    ...[...code.matchAll(/\b(?:rmtree|rmSync)\(\s*["'](\/[^"']*)["']/g)].map(([, path = '']) =>
      treeHazard(path, home),
    ),
    ...opened.map(([, path = '', writes]) => (writes ? writeHazard(path) : readHazard(path))),
  ];
}

function readsTrees({ program, words }: Step): boolean {
  if (/^(tar|zip|rsync|rg)$/.test(program)) return true;
  return (
    /^([ef]?grep|s?cp)$/.test(program) && words.some((word) => /^-[a-zA-Z]*[rR]|^--recursive/.test(word))
  );
}

/** Everything dangerous about one step, the worst first. */
export function hazardsOf(step: Step): Hazard[] {
  const found: (Hazard | undefined)[] = [
    step.forksItself
      ? { kind: 'destructive', what: 'starts copies of itself without end', wrecks: true }
      : undefined,
    ...windowsHazards(step),
    programHazard(step.program, step.words.slice(1)),
    ...step.trees.map((path) => treeHazard(path, step.home)),
    ...step.writes.map(writeHazard),
    ...step.reads.map((path) => readHazard(path, readsTrees(step))),
    ...codeHazards(step),
    step.unreadable ? { kind: 'unreadable', what: `cannot be checked: ${step.unreadable}` } : undefined,
  ];
  return (
    found
      .filter((hazard) => hazard !== undefined)
      // Ordinary scripts are full of "$CC" and eval. Asking about each would train people to approve without reading.
      .filter(
        (hazard) => hazard.kind !== 'unreadable' || step.foundIn === undefined || step.unreadable === UNREAD,
      )
      .toSorted((a, b) => Number(b.wrecks ?? false) - Number(a.wrecks ?? false))
  );
}
