// The three output formats of `moss -p`. The JSON ones are shaped like Claude Code's, so that its readers work.
import type { AssistantMessage, Usage } from '../../../shared/message.ts';
import { harmless } from '../../../shared/text.ts';
import type { Agent } from '../../conversation/agent.ts';
import type { Entry, Listener } from '../../ledger/events.ts';
import type { RunRecord } from '../../ledger/record.ts';
import { conversationView } from './view.ts';
import { oneLine } from '../../view/line.ts';
import { note, print, printJson } from '../print.ts';
import { paint } from '../../view/colour.ts';
import { STATUS_WORDS } from '../../view/criteria.ts';

export const OUTPUT_FORMATS = ['text', 'json', 'stream-json'] as const;
export type OutputFormat = (typeof OUTPUT_FORMATS)[number];

export interface Output {
  listener: Listener;
  /** `answer` is the model's last reply, if it ended with one. */
  finish(record: RunRecord, answer: string): void;
}

const lastLine = ({ status, reason }: RunRecord): string =>
  `${STATUS_WORDS[status]}: ${oneLine(reason, 600)}`;

function usageOf({ inputTokens, outputTokens, cacheReadTokens }: Usage): object {
  return {
    // In this shape, the tokens read from the cache are not counted as input.
    input_tokens: inputTokens === null ? null : inputTokens - (cacheReadTokens ?? 0),
    output_tokens: outputTokens,
    cache_read_input_tokens: cacheReadTokens,
  };
}

/** Adds up the time from each request to its reply, with the waits between retries. */
function modelClock(): { see: Listener; elapsedMs: () => number } {
  let since: number | undefined;
  let elapsedMs = 0;
  return {
    see(event) {
      if (!('at' in event) || event.type === 'notice') return;
      if (event.type === 'turn' || event.type === 'spent') elapsedMs += event.at - (since ?? event.at);
      since = event.at;
    },
    elapsedMs: () => elapsedMs,
  };
}

function resultOf(record: RunRecord, answer: string, apiMs: number): object {
  const isError = record.exitCode !== 0;
  return {
    type: 'result',
    subtype: isError ? `error_${record.status}` : 'success',
    is_error: isError,
    result: answer,
    session_id: record.runId,
    num_turns: record.turns,
    duration_ms: record.durationMs,
    duration_api_ms: apiMs,
    total_cost_usd: record.usage.costUsd,
    ...record,
    usage: { ...record.usage, ...usageOf(record.usage) },
    lastLine: lastLine(record),
  };
}

function inputOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return {};
  }
}

function blocksOf({ reasoning, text, toolCalls }: AssistantMessage): object[] {
  return [
    // Readers demand the field. The real signature is of use to moss's own requests only.
    ...(reasoning ? [{ type: 'thinking', thinking: reasoning, signature: '' }] : []),
    ...(text ? [{ type: 'text', text }] : []),
    ...toolCalls.map(({ id, name, arguments: given }) => ({
      type: 'tool_use',
      id,
      name,
      input: inputOf(given),
    })),
  ];
}

function lineFor(entry: Entry): object | undefined {
  switch (entry.type) {
    case 'turn': {
      const { message, model, usage, brokeOff } = entry;
      const ending = message.toolCalls.length > 0 ? 'tool_use' : 'end_turn';
      const stop_reason = brokeOff === 'length' ? 'max_tokens' : (brokeOff ?? ending);
      const content = blocksOf(message);
      return {
        type: 'assistant',
        message: { role: 'assistant', model, content, stop_reason, usage: usageOf(usage) },
      };
    }
    case 'tool_finished': {
      const result = {
        type: 'tool_result',
        tool_use_id: entry.callId,
        content: entry.text,
        is_error: entry.isError,
      };
      return { type: 'user', message: { role: 'user', content: [result] } };
    }
    case 'user_message':
      if (entry.from === 'user') return undefined;
      return { type: 'user', message: { role: 'user', content: [{ type: 'text', text: entry.text }] } };
    case 'compacted':
      return { type: 'system', subtype: 'compact_boundary' };
    case 'notice':
      return { type: 'system', subtype: 'notice', text: entry.text };
    default:
      return undefined;
  }
}

function streamOutput({ workspace, model, policy }: Agent): Output {
  const clock = modelClock();
  let hasBegun = false;
  function write(line: object | undefined, runId: string, tools: string[] = []): void {
    const init = {
      type: 'system',
      subtype: 'init',
      cwd: workspace,
      model: model.id,
      permissionMode: policy.mode,
      tools,
    };
    if (!hasBegun) print(JSON.stringify({ ...init, session_id: runId }));
    hasBegun = true;
    if (line) print(JSON.stringify({ ...line, session_id: runId }));
  }
  return {
    listener(event, runId) {
      clock.see(event, runId);
      if (event.type === 'conversation_opened') return write(undefined, runId, event.tools);
      const line = 'at' in event ? lineFor(event) : undefined;
      if (line) write(line, runId);
    },
    finish: (record, answer) => write(resultOf(record, answer, clock.elapsedMs()), record.runId),
  };
}

/** A terminal gets the text as it arrives. A pipe gets the last reply alone, and the rest goes to stderr. */
function textOutput(): Output {
  const stream = process.stdout.isTTY ? process.stdout : undefined;
  return {
    listener: conversationView({ stream, withAnswer: false }),
    finish(record, answer) {
      if (!stream && answer.trim() !== '') print(harmless(answer).trimEnd());
      if (record.next !== null) note(`Next: ${record.next}`, 'dim');
      print(
        paint(record.exitCode === 0 ? 'green' : record.exitCode === 1 ? 'red' : 'yellow', lastLine(record)),
      );
    },
  };
}

export function outputFor(format: OutputFormat, agent: Agent): Output {
  if (format === 'text') return textOutput();
  if (format === 'stream-json') return streamOutput(agent);
  const [clock, view] = [modelClock(), conversationView({ withAnswer: false })];
  return {
    listener(event, runId) {
      clock.see(event, runId);
      view(event, runId);
    },
    finish: (record, answer) => printJson(resultOf(record, answer, clock.elapsedMs())),
  };
}
