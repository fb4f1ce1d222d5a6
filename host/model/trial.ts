import { formatDuration } from '../../shared/duration.ts';
import type { Connection } from '../config/connection.ts';
import { connectModel } from './create.ts';

const REQUEST = {
  system: '',
  messages: [{ role: 'user' as const, text: 'Call the tool named ready, and say nothing else.' }],
  tools: [
    {
      name: 'ready',
      description: 'Says that you are ready.',
      parameters: { type: 'object', properties: {} },
    },
  ],
};

/** One small request, with no retry. An agent needs tool calls, so it asks for one. Throws a `ModelError`. */
export async function tryModel(
  connection: Connection,
  signal?: AbortSignal,
): Promise<{ callsTools: boolean; summary: string }> {
  const model = connectModel(connection, {
    retry: { max: 0, firstDelayMs: 0, idleTimeoutMs: 120_000 },
    prices: new Map(),
  });
  const started = performance.now();
  const callsTools = (await model.reply(REQUEST, { signal })).stop === 'tools';
  const answered = `${connection.model} answered in ${formatDuration(performance.now() - started)}`;
  return {
    callsTools,
    summary: callsTools
      ? `${answered}, and calls tools.`
      : `${answered}, but did not call the tool that it was asked to. moss needs tool calls.`,
  };
}
