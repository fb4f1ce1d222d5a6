// The user's answers, kept outside every checkout. Each is bound to the list that was shown.
import { join } from 'node:path';
import * as z from 'zod';
import { plural } from '../../shared/text.ts';
import { configDir } from './folder.ts';
import { type Grant, sha256 } from './grants.ts';
import { readJsonFile, updateJsonFile } from './json-file.ts';

const FORMAT = { version: 1 };

const storeSchema = z.object({
  version: z.literal(FORMAT.version),
  workspaces: z.record(z.string(), z.object({ digest: z.string(), trustedAt: z.number() })),
});

type Answers = z.output<typeof storeSchema>['workspaces'];

export interface Trust {
  workspace: string;
  /** `unneeded`: it asks for nothing. `changed`: another list was accepted. */
  state: 'unneeded' | 'trusted' | 'untrusted' | 'changed';
  grants: Grant[];
  /** The grants that are not in force: all of them, or none. */
  heldBack: Grant[];
  digest: string;
}

function storePath(): string {
  return join(configDir(), 'trust.json');
}

export function trustedWorkspaces(): Answers {
  return readJsonFile(storePath(), storeSchema, FORMAT)?.workspaces ?? {};
}

export function trustOf(workspace: string, grants: Grant[]): Trust {
  const digest = sha256(grants.map((grant) => grant.digest).toSorted());
  if (grants.length === 0) return { workspace, state: 'unneeded', grants, heldBack: [], digest };
  const accepted = trustedWorkspaces()[workspace]?.digest;
  if (accepted === digest) return { workspace, state: 'trusted', grants, heldBack: [], digest };
  return { workspace, state: accepted ? 'changed' : 'untrusted', grants, heldBack: grants, digest };
}

async function updateAnswers(change: (answers: Answers) => Answers): Promise<void> {
  await updateJsonFile(
    storePath(),
    storeSchema,
    (store) => ({ version: FORMAT.version, workspaces: change(store?.workspaces ?? {}) }),
    FORMAT,
  );
}

/** Records trust in the list that the user saw. If the files have changed since, they stay untrusted. */
export function grantTrust({ workspace, digest }: Trust): Promise<void> {
  return updateAnswers((answers) => ({ ...answers, [workspace]: { digest, trustedAt: Date.now() } }));
}

export function revokeTrust(workspace: string): Promise<void> {
  return updateAnswers((answers) =>
    Object.fromEntries(Object.entries(answers).filter(([path]) => path !== workspace)),
  );
}

/** One sentence for a run that cannot ask, or undefined if nothing is held back. */
export function describeHeldBack({ state, heldBack }: Trust): string | undefined {
  if (heldBack.length === 0) return undefined;
  const kinds = [...new Set(heldBack.map((grant) => grant.kind))];
  const counts = kinds.map((kind) => plural(heldBack.filter((grant) => grant.kind === kind).length, kind));
  const files = [...new Set(heldBack.map((grant) => grant.file))];
  const why = state === 'changed' ? 'has changed since you trusted it' : 'is not trusted';
  return `This workspace ${why}, so moss held back ${counts.join(', ')} (${files.join(', ')}). To see and accept them: moss trust`;
}
