// An answer as the events of each wire format: those that carry it, and those that end it.

/** An answer with its defaults filled in, and its calls as they are sent. */
interface Whole {
  text?: string;
  reasoning?: string;
  stop?: string;
  calls: { id: string; name: string; json: string }[];
  usage: { input: number; output: number; cached?: number } | null;
}

type Spoken = Partial<Omit<Whole, 'calls'>> & { calls?: { name: string; input: unknown; id?: string }[] };

type Events = [opening: unknown[], closing: unknown[]];

function halves(text = '') {
  const signs = Array.from(text);
  const middle = Math.ceil(signs.length / 2);
  return [signs.slice(0, middle).join(''), signs.slice(middle).join('')].filter(Boolean);
}

export function chunk(delta: object, finish_reason: string | null = null) {
  return { choices: [{ index: 0, delta, finish_reason }] };
}

export const DONE = 'data: [DONE]\n\n';

function chatEvents({ text, reasoning, calls, stop, usage }: Whole): Events {
  const opening = [
    chunk({ role: 'assistant' }),
    ...halves(reasoning).map((part) => chunk({ reasoning_content: part })),
    ...halves(text).map((part) => chunk({ content: part })),
    ...calls.flatMap(({ id, name, json }, index) => [
      chunk({ tool_calls: [{ index, id, type: 'function', function: { name, arguments: '' } }] }),
      ...halves(json).map((part) => chunk({ tool_calls: [{ index, function: { arguments: part } }] })),
    ]),
  ];
  const counts = usage && {
    prompt_tokens: usage.input,
    completion_tokens: usage.output,
    prompt_tokens_details: { cached_tokens: usage.cached ?? 0 },
  };
  const last = chunk({}, stop ?? (calls.length > 0 ? 'tool_calls' : 'stop'));
  return [opening, [last, ...(counts ? [{ choices: [], usage: counts }] : []), DONE]];
}

function responsesEvents({ text, reasoning, calls, stop, usage }: Whole, turn: number): Events {
  const summary = [{ type: 'summary_text', text: reasoning }];
  const output = [
    ...(reasoning
      ? [{ type: 'reasoning', id: `rs_${turn}`, summary, encrypted_content: `sealed-${turn}` }]
      : []),
    ...(text ? [{ type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] }] : []),
    ...calls.map(({ id, name, json }) => ({ type: 'function_call', call_id: id, name, arguments: json })),
  ];
  const opening = [
    { type: 'response.created', response: { status: 'in_progress', output: [] } },
    ...halves(reasoning).map((delta) => ({ type: 'response.reasoning_summary_text.delta', delta })),
    ...halves(text).map((delta) => ({ type: 'response.output_text.delta', delta })),
    ...output.map((item) => ({ type: 'response.output_item.done', item })),
  ];
  const status = stop ? 'incomplete' : 'completed';
  const response = {
    status,
    output,
    incomplete_details: stop ? { reason: 'max_output_tokens' } : null,
    usage: usage && {
      input_tokens: usage.input,
      output_tokens: usage.output,
      input_tokens_details: { cached_tokens: usage.cached ?? 0 },
    },
  };
  return [opening, [{ type: `response.${status}`, response }]];
}

function messagesEvents({ text, reasoning, calls, stop, usage }: Whole, turn: number): Events {
  const thought = [
    { type: 'thinking', thinking: '', signature: '' },
    ...halves(reasoning).map((thinking) => ({ type: 'thinking_delta', thinking })),
    { type: 'signature_delta', signature: `signed-${turn}` },
  ];
  const said = [
    { type: 'text', text: '' },
    ...halves(text).map((part) => ({ type: 'text_delta', text: part })),
  ];
  const blocks = [
    ...(reasoning ? [thought] : []),
    ...(text ? [said] : []),
    ...calls.map(({ id, name, json }) => [
      { type: 'tool_use', id, name, input: {} },
      ...halves(json).map((partial_json) => ({ type: 'input_json_delta', partial_json })),
    ]),
  ];
  const cached = usage?.cached ?? 0;
  const counts = usage && {
    input_tokens: usage.input - cached,
    cache_read_input_tokens: cached,
    output_tokens: 1,
  };
  const opening = [
    { type: 'message_start', message: { role: 'assistant', content: [], usage: counts } },
    ...blocks.flatMap(([content_block, ...deltas], index) => [
      { type: 'content_block_start', index, content_block },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ]),
  ];
  const stop_reason = stop ? 'max_tokens' : calls.length > 0 ? 'tool_use' : 'end_turn';
  const last = {
    type: 'message_delta',
    delta: { stop_reason },
    usage: usage && { output_tokens: usage.output },
  };
  return [opening, [last, { type: 'message_stop' }]];
}

export function eventsFor(path: string, answer: Spoken, turn: number): Events {
  const calls = (answer.calls ?? []).map(({ name, input, id }, index) => ({
    id: id ?? `call_${turn}_${index}`,
    name,
    json: typeof input === 'string' ? input : JSON.stringify(input),
  }));
  const whole = {
    ...answer,
    calls,
    usage: answer.usage === undefined ? { input: 100, output: 10 } : answer.usage,
  };
  if (path.endsWith('/responses')) return responsesEvents(whole, turn);
  return path.endsWith('/messages') ? messagesEvents(whole, turn) : chatEvents(whole);
}
