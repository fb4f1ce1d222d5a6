// Puts the samplers in a folder, and has a workload load them.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../shared/error.ts';
import { findProgram } from '../programs.ts';
import { LIBRARY } from './reports.ts';
import native from './samplers/native.c' with { type: 'text' };
import node from './samplers/node.cjs' with { type: 'text' };
import python from './samplers/sitecustomize.py' with { type: 'text' };
import { runTool } from './tools.ts';

export interface Samplers {
  /** The named pipe that they write to. */
  pipe: string;
  /** Why there is no sampler for C and C++. */
  nativeGap: string | undefined;
  addTo: (env: NodeJS.ProcessEnv) => NodeJS.ProcessEnv;
}

/** Gives the reason if it cannot. */
async function buildNative(folder: string): Promise<string | undefined> {
  const compiler = ['cc', 'gcc', 'clang'].map(findProgram).find(Boolean);
  if (!compiler) return 'the board has no C compiler to build the sampler with';
  const library = join(folder, LIBRARY);
  // An unwinder of its own shares no lock with the one that the program's exceptions use.
  const flags = '-shared -fPIC -O2 -w -U_FORTIFY_SOURCE -funwind-tables -static-libgcc -pthread'.split(' ');
  try {
    const source = [`-DFOLDER=${JSON.stringify(folder)}`, '-x', 'c', '-'];
    await runTool(compiler, [...flags, ...source, '-o', library, '-ldl'], { input: native });
    // A library that does not load, as from a noexec disk, would put a complaint in every program's output.
    const maps = await runTool('cat', ['/proc/self/maps'], { env: { LD_PRELOAD: library } });
    return maps.includes(LIBRARY) ? undefined : `the board does not load libraries from ${folder}`;
  } catch (error) {
    return `the sampler could not be built (${messageOf(error)})`;
  }
}

export async function installSamplers(folder: string): Promise<Samplers> {
  const pipe = join(folder, 'reports');
  writeFileSync(join(folder, 'sitecustomize.py'), python);
  writeFileSync(join(folder, 'node.cjs'), node);
  await runTool('mkfifo', [pipe]);
  const nativeGap = await buildNative(folder);
  const list = (separator: string, ...parts: (string | undefined)[]): string =>
    parts.filter(Boolean).join(separator);
  return {
    pipe,
    nativeGap,
    addTo: (env) => ({
      ...env,
      PYTHONPATH: list(':', folder, env.PYTHONPATH),
      NODE_OPTIONS: list(' ', `--require ${join(folder, 'node.cjs')}`, env.NODE_OPTIONS),
      ...(!nativeGap && {
        LD_PRELOAD: list(':', env.LD_PRELOAD, join(folder, LIBRARY)),
        // AddressSanitizer refuses to start behind a preloaded library.
        ASAN_OPTIONS: list(':', 'verify_asan_link_order=0', env.ASAN_OPTIONS),
      }),
    }),
  };
}
