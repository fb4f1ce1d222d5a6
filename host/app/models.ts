// The models that a user can choose between: their profiles, and the server's own list.
import { MossError } from '../../shared/error.ts';
import { type Connection, connectionOf } from '../config/connection.ts';
import { type Inputs, type ModelFlags, profilesOf } from '../config/sources.ts';
import type { OfferedModel } from '../model/catalog.ts';
import { knownWindow } from '../model/limits.ts';

export interface ModelChoice {
  name: string;
  label: string;
  /** What to lay over the flags in force. */
  change: ModelFlags;
}

/** A server that keeps no list, or does not answer, offers none. */
export async function modelsAt(connection: Connection, signal?: AbortSignal): Promise<OfferedModel[]> {
  return (await import('../model/catalog.ts')).listModels(connection, signal);
}

export function describeModel({ id, contextWindow }: OfferedModel): string {
  return contextWindow === undefined ? id : `${id}  (${contextWindow.toLocaleString('en')} tokens)`;
}

/** The context size that the server tells for this model, unless moss would plan with that anyway. */
export async function toldWindow(connection: Connection): Promise<number | undefined> {
  const told = (await modelsAt(connection)).find(({ id }) => id === connection.model)?.contextWindow;
  return told === knownWindow({ ...connection, contextWindow: undefined }) ? undefined : told;
}

/** The change to a profile or a model by name. The last model's context size does not carry over. */
export function changeTo(name: string, inputs: Inputs): ModelFlags {
  return {
    model: name,
    contextWindow: undefined,
    ...(profilesOf(inputs).has(name) && { profile: undefined }),
  };
}

async function offeredHere(inputs: Inputs, signal: AbortSignal): Promise<OfferedModel[]> {
  try {
    return await modelsAt(connectionOf(inputs), signal);
  } catch (error) {
    // With no model set up, the profiles are still worth offering.
    if (error instanceof MossError) return [];
    throw error;
  }
}

export async function modelChoices(inputs: Inputs, signal: AbortSignal): Promise<ModelChoice[]> {
  const profiles = [...profilesOf(inputs).keys()];
  // A listed model is at the endpoint in use, which a profile named in place of a model may have chosen.
  const profile = inputs.flags.profile ?? profiles.find((name) => name === inputs.flags.model);
  return [
    ...profiles.map((name) => ({ name, label: name, change: changeTo(name, inputs) })),
    ...(await offeredHere(inputs, signal)).map((offered) => ({
      name: offered.id,
      label: describeModel(offered),
      change: { model: offered.id, contextWindow: offered.contextWindow, profile },
    })),
  ];
}

/** The change for a name that was typed, with the context size if the server lists it. */
export async function changeNamed(name: string, inputs: Inputs, signal: AbortSignal): Promise<ModelFlags> {
  const listed = profilesOf(inputs).has(name) ? [] : await modelChoices(inputs, signal);
  return listed.find((choice) => choice.name === name)?.change ?? changeTo(name, inputs);
}
