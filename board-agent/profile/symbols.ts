// From addresses to functions, files and lines, with the board's own addr2line.
import { basename, normalize, resolve } from 'node:path';
import { findProgram } from '../programs.ts';
import { LIBRARY } from './reports.ts';
import type { Address, Frame, Place } from './tally.ts';
import { runTool } from './tools.ts';

const LIMIT_MS = 30_000;

/** `ns::Grid<int>::at(int) const [clone .isra.0]` is `ns::Grid<>::at`: with templates, whole names fill a page. */
export function shortName(demangled: string): string {
  const operators: string[] = [];
  let name = demangled
    .replaceAll(/ \[clone [^\]]*\]|\[abi:\w+\]|\(anonymous namespace\)::/g, '')
    .replace(/\.(isra|part|constprop|cold)\b.*/, '')
    .replaceAll(/operator(\(\)|[<>=-]+| [\w[\] ]+)/g, (operator) => `\0${operators.push(operator) - 1}\0`);
  for (let last = ''; last !== name;) {
    last = name;
    name = name.replaceAll(/<[^<>]*>/g, '\x01').replaceAll(/\([^()]*\)( const)?( &+)?/g, '');
  }
  // What is left before a space is the type that a template returns.
  const short = (name.trim().split(' ').at(-1) || demangled)
    .replaceAll('\x01', '<>')
    .replaceAll(/\0(\d+)\0/g, (_, index) => operators[Number(index)] ?? '');
  return short.replace(/^operator\(\)$|\{lambda#\d+\}::operator\(\)$/, '(lambda)');
}

/** `place` is `file:line`, as addr2line and perf print it. */
export function frameAt(module: string, name: string, place: string): Frame {
  const [, file = '', line = '0'] = /^(.*):(\d+)/.exec(place) ?? [];
  const hasLine = Number(line) > 0 && file !== '??' && file !== '';
  // A distribution's debug information has paths such as ./math/sin.c, which would pass for the workload's.
  const isSystems = /^\/(usr|lib)/.test(module) && !file.startsWith('/');
  return {
    function: ['??', '[unknown]', ''].includes(name) ? `(${basename(module)})` : shortName(name),
    ...(hasLine && !isSystems ? { file: normalize(file), line: Number(line) } : { file: module, line: 0 }),
  };
}

/**
 * Whether a name for this offset can be believed. A stripped file names only what it exports, and addr2line gives
 * the nearest name before an offset, however far away that function ended.
 */
async function namedIn(module: string): Promise<(offset: number) => boolean> {
  const tool = findProgram('nm') ?? findProgram('llvm-nm') ?? 'nm';
  const list = (...flags: string[]): Promise<string> =>
    runTool(tool, ['--defined-only', '--print-size', ...flags, module]).catch(() => '');
  if ((await list()) !== '') return () => true;
  const exported = Array.from(
    (await list('--dynamic')).matchAll(/^([\da-f]+) ([\da-f]+) \w /gm),
    ([, start, size]) => ({ start: Number(`0x${start}`), size: Number(`0x${size}`) }),
  );
  return (offset) => exported.some(({ start, size }) => offset >= start && offset < start + size);
}

async function lookUp(tool: string, module: string, offsets: number[]): Promise<Map<number, Frame[]>> {
  const input = offsets.map((offset) => `0x${offset.toString(16)}\n`).join('');
  const printed = await runTool(tool, ['-a', '-f', '-i', '-C', '-e', module], { input }).catch(() => '');
  const found = new Map<number, Frame[]>();
  let isNamed: ((offset: number) => boolean) | undefined;
  for (const block of printed.split(/^(?=0x[\da-f]+$)/m)) {
    const [address = '', ...lines] = block.trim().split('\n');
    // A line comes from debug information, which knows every function.
    if (!/:[1-9]/.test(lines[1] ?? '')) {
      isNamed ??= await namedIn(module);
      if (!isNamed(Number(address))) continue;
    }
    const frames = lines.flatMap((name, at) => (at % 2 ? [] : frameAt(module, name, lines[at + 1] ?? '')));
    if (frames.length > 0) found.set(Number(address), frames.toReversed());
  }
  return found;
}

/** Gives the frames at each place, the outermost first. */
export async function nameAddresses(
  places: readonly Place[],
  cwd: string,
): Promise<(place: Place) => Frame[]> {
  const tool = findProgram('addr2line') ?? findProgram('llvm-addr2line');
  const addresses = places.filter((place) => 'module' in place);
  const found = new Map<string, Map<number, Frame[]>>();
  const untilMs = performance.now() + LIMIT_MS;
  for (const module of new Set(addresses.map((address) => address.module))) {
    const offsets = addresses.flatMap((address) => (address.module === module ? address.offset : []));
    if (tool && performance.now() < untilMs)
      found.set(module, await lookUp(tool, resolve(cwd, module), offsets));
  }
  function framesAt({ module, offset }: Address): Frame[] {
    if (basename(module) === LIBRARY) return [];
    // The kernel's own small library is in no file.
    const path = module.includes('/') ? module : '';
    return found.get(module)?.get(offset) ?? [{ ...frameAt(module, '', ''), file: path }];
  }
  return (place) => ('module' in place ? framesAt(place) : [place]);
}
