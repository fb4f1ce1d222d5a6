// A scripted model behind HTTP on loopback. It speaks whichever of the three formats it is asked in.
//
//   const model = await startModel([call('exec', { command: 'ls' }), 'Done.']);
//   await newUser({}, model.env).moss(['-p', 'list the files']);
//   model.requests[1].messages.at(-1).content   // the tool's result, as it was sent
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf } from '../../shared/error.ts';
import { eventsFor } from './model-events.ts';

export interface Answer {
  text?: string;
  reasoning?: string;
  /** `input` may be a string, to send arguments that are not JSON. */
  calls?: { name: string; input: unknown; id?: string }[];
  stop?: 'length';
  /** Default: 100 in and 10 out. `null` sends none. */
  usage?: { input: number; output: number; cached?: number } | null;
  /** Streams all but the last events, then drops the connection or holds it open in silence. */
  fault?: 'cut' | 'hang';
  /** An HTTP error in place of a stream. Retry-After is 0 unless `headers` is given, so retries are quick. */
  status?: number;
  body?: unknown;
  headers?: Record<string, string>;
  /** These very events in place of made ones. A string is written as it is. */
  events?: unknown[];
  /** Writes the response itself. */
  respond?: (response: ServerResponse) => unknown;
}

/** A string is a text reply. A function gets the request's body, and may wait before it answers. */
export type Step = string | Answer | ((body: any) => Step | Promise<Step>);

export function call(name: string, input: unknown = {}, text?: string): Answer {
  return { text, calls: [{ name, input }] };
}

export function httpError(status: number, message = 'scripted failure'): Answer {
  return { status, body: { error: { message } } };
}

export const OVERFLOW = httpError(400, "This model's maximum context length is 128000 tokens.");

function frame(event: any) {
  if (typeof event === 'string') return event;
  return `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`;
}

function write(response: ServerResponse, answer: Answer, path: string, turn: number) {
  if (answer.respond) return answer.respond(response);
  if (answer.status) {
    response.writeHead(answer.status, {
      'content-type': 'application/json',
      ...(answer.headers ?? { 'retry-after': '0' }),
    });
    return response.end(typeof answer.body === 'string' ? answer.body : JSON.stringify(answer.body ?? {}));
  }
  const [opening, closing] = answer.events ? [answer.events, []] : eventsFor(path, answer, turn);
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  if (!answer.fault) return response.end([...opening, ...closing].map(frame).join(''));
  response.flushHeaders();
  return response.write(opening.map(frame).join(''), () => answer.fault === 'cut' && response.destroy());
}

const NO_OBJECTION = call('submit_review', { summary: 'No objection.', findings: [] });

const isGoalReview = (body: unknown) =>
  JSON.stringify(body).includes('You review work that has met its acceptance');

/** Each request takes the next step. Past the last it gets `otherwise`, or else an error that is not retried. */
export async function startModel(steps: Step[] = [], options: { otherwise?: Step; reviewer?: Step } = {}) {
  /** The reviewer of a goal's pass has a script of its own, after which it gets `reviewer`, or finds nothing. */
  const review = { script: [] as Step[], requests: [] as any[] };
  const script = [...steps];
  /** The body of each request, and beside it the path and headers. */
  const requests: any[] = [];
  const received: { path: string; headers: any }[] = [];
  /** What a GET of each path answers, such as `/v1/models`. */
  const pages: Record<string, unknown> = {};
  async function serve(request: IncomingMessage, response: ServerResponse) {
    if (request.method === 'GET') {
      const page = pages[request.url!];
      response.writeHead(page ? 200 : 404).end(JSON.stringify(page ?? {}));
      return;
    }
    try {
      const body = JSON.parse(Buffer.concat(await request.toArray()).toString());
      const isReview = isGoalReview(body);
      const turn = (isReview ? review.requests : requests).push(body);
      if (!isReview) received.push({ path: request.url!, headers: request.headers });
      let step = isReview
        ? (review.script.shift() ?? options.reviewer ?? NO_OBJECTION)
        : (script.shift() ?? options.otherwise ?? httpError(400, `The script has no step ${turn}.`));
      while (typeof step === 'function') step = await step(body);
      await write(response, typeof step === 'string' ? { text: step } : step, request.url!, turn);
    } catch (error) {
      if (!response.headersSent) response.writeHead(400);
      response.end(JSON.stringify({ error: { message: `The script threw: ${messageOf(error)}` } }));
    }
  }
  const server = createServer((request, response) => void serve(request, response));
  // It never keeps the test run alive, so closing it is optional.
  server.on('connection', (socket) => socket.unref());
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return {
    url,
    env: { MOSS_BASE_URL: url, MOSS_MODEL: 'scripted', MOSS_API_KEY: 'sk-scripted-0123456789' },
    requests,
    received,
    review,
    pages,
    /** The steps not yet taken: push to add more. */
    script,
    close() {
      server.closeAllConnections();
      return new Promise((resolve) => server.close(resolve));
    },
  };
}
