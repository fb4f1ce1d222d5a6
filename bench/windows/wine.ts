// The built moss on Node for Windows, under Wine.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, mkdirSync, mkdtempSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { MOSS } from '../../test/support/moss.ts';
import { findProgram } from '../../test/support/programs.ts';
import { scratch, writeFiles, type Files } from '../../test/support/scratch.ts';

const COMMAND_TIMEOUT_MS = 180_000;

export const onDriveZ = (path: string): string => `Z:${path.replaceAll('/', '\\')}`;

function need(program: string, advice: string): string {
  const path = findProgram(program);
  if (!path) throw new Error(`There is no ${program} here. ${advice}`);
  return path;
}

/** The folder that holds node.exe. */
function windowsNode(): string {
  const given = process.env.WINDOWS_NODE;
  if (given && existsSync(join(given, 'node.exe'))) return given;
  const micromamba = need('micromamba', 'Install it, or set WINDOWS_NODE to a folder that holds node.exe.');
  const folder = join(scratch(), 'node');
  const args = ['create', '-yq', '-p', folder, '--platform', 'win-64', '-c', 'conda-forge', 'nodejs=22'];
  execFileSync(micromamba, args, { stdio: 'inherit' });
  return folder;
}

export interface WindowsUser {
  workspace: string;
  moss(args: string[]): Promise<{ code: number; output: string }>;
}

export interface Windows {
  /** With a workspace on drive C, and settings of their own. */
  newUser(files?: Files, variables?: Record<string, string>): WindowsUser;
  stop(): void;
}

export function startWindows(): Windows {
  const wine = need('wine', 'On Debian: apt-get install wine wine64');
  const node = windowsNode();
  const home = scratch();
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    LANG: 'C.UTF-8',
    WINEPREFIX: join(home, 'wine'),
    WINEDEBUG: '-all',
    // Or Wine offers to download its .NET and its browser.
    WINEDLLOVERRIDES: 'mscoree,mshtml=',
    WINEPATH: onDriveZ(node),
  };
  execFileSync(wine, ['winecfg', '-v', 'win10'], { env, stdio: 'ignore' });

  function newUser(files: Files = {}, variables: Record<string, string> = {}): WindowsUser {
    const folder = mkdtempSync(join(env.WINEPREFIX, 'drive_c/work-'));
    const workspace = join(folder, 'My App');
    mkdirSync(workspace);
    writeFiles(workspace, files);
    return {
      workspace,
      async moss(args) {
        // Under Wine, Node cannot write to a pipe of the host's.
        const log = join(folder, 'output');
        const file = openSync(log, 'w');
        const child = spawn(wine, [join(node, 'node.exe'), onDriveZ(MOSS), ...args], {
          cwd: workspace,
          env: { ...env, MOSS_CONFIG_DIR: onDriveZ(join(folder, 'config')), ...variables },
          stdio: ['ignore', file, file],
          timeout: COMMAND_TIMEOUT_MS,
        });
        closeSync(file);
        const [code] = await once(child, 'exit');
        return { code, output: readFileSync(log, 'utf8') };
      },
    };
  }
  return { newUser, stop: () => void execFileSync(wine, ['wineboot', '--kill'], { env, stdio: 'ignore' }) };
}
