// Where a check's `deploy` paths lie on the board. One path fills the job's folder; each of a list goes into it by name.
import { statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

export type Deploy = string | string[];

export const deployPaths = ({ deploy = [] }: { deploy?: Deploy | undefined }): string[] => [deploy].flat();

/** The host folders from which the paths on the board start. */
export function deployRoots(deploy: Deploy): string[] {
  if (Array.isArray(deploy)) return [...new Set(deploy.map((path) => dirname(path)))];
  return [statSync(deploy, { throwIfNoEntry: false })?.isFile() ? dirname(deploy) : deploy];
}

/** The host's file for a path in the job's folder, if one of the deployed paths would hold it. */
export function hostPathOf(deploy: Deploy, path: string): string | undefined {
  const [name] = path.split('/');
  const part = Array.isArray(deploy) ? deploy.find((one) => basename(one) === name) : deploy;
  return part && join(Array.isArray(deploy) ? dirname(part) : (deployRoots(part)[0] ?? part), path);
}
