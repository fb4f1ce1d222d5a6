import { messageOf } from '../../shared/error.ts';
import { type Connection, connectionOf, fallbackOf } from '../config/connection.ts';
import type { Wire } from '../config/providers.ts';
import type { Settings } from '../config/settings.ts';
import { type Adapter, finish, imagesIn, prepare } from './adapter.ts';
import { cureFor, type Manner } from './cures.ts';
import { Exchange, type Post } from './exchange.ts';
import { type FailureKind, ModelError } from './failure.ts';
import { takesImages } from './limits.ts';
import type { Model, ModelRequest, Reply, ReplyOptions } from './model.ts';
import { priceOf, usageOf } from './price.ts';
import { postFor } from './proxy.ts';
import { withValidReplays } from './replay.ts';
import { withRetries } from './retry.ts';
import { ContextWindow } from './window.ts';

/** Each brings its SDK, which takes longer to load than the rest of moss. */
const ADAPTERS: Record<Wire, () => Promise<Adapter>> = {
  chat: () => import('./chat/send.ts'),
  responses: () => import('./responses/send.ts'),
  messages: () => import('./messages/send.ts'),
};

/** A refused key or request is the user's to mend, and another model would only hide it. */
const FALLS_BACK = new Set<FailureKind>(['rate_limit', 'unavailable', 'unreachable', 'balance']);

const MOST_CURES = 6;

/** One model at one endpoint, with retries. */
export function connectModel(
  connection: Connection,
  { retry, prices }: Pick<Settings, 'retry' | 'prices'>,
): Model {
  const price = priceOf(connection, prices);
  let post: Promise<Post> | undefined;
  let hasAnswered = false;
  const window = new ContextWindow(connection);
  /** The connection, with the changes that got a refused request through. */
  let proven = connection;
  /** The images, as base64, that a request got through without. */
  const refusedImages = new Set<string>();

  async function send(
    given: ModelRequest,
    manner: Manner,
    { signal, onEvent }: ReplyOptions,
  ): Promise<Reply> {
    post ??= postFor(connection.baseUrl);
    const [adapter, poster] = await Promise.all([ADAPTERS[connection.wire](), post]);
    signal?.throwIfAborted();
    const dropped = manner.dropsImages && new Set(imagesIn(given).map(({ base64 }) => base64));
    const prepared = prepare(given, takesImages(manner.connection), dropped ?? refusedImages);
    const { request, seal } = withValidReplays(prepared, connection, manner.afresh);
    const exchange = new Exchange(connection, poster, retry.idleTimeoutMs, signal);
    try {
      const emit = onEvent ?? (() => {});
      const wire = await adapter.send({ connection: manner.connection, request, exchange, emit });
      signal?.throwIfAborted();
      hasAnswered = true;
      proven = manner.connection;
      for (const image of dropped ?? []) refusedImages.add(image);
      await window.checkWhole(request, wire, signal);
      return { model: connection.model, ...finish(wire, request, seal), usage: usageOf(wire.tokens, price) };
    } catch (error) {
      throw exchange.explain(error);
    } finally {
      exchange.close();
    }
  }

  return {
    id: connection.model,
    get contextWindow() {
      return window.tokens;
    },
    get takesImages() {
      return takesImages(proven);
    },
    reply(request, options = {}) {
      let manner: Manner = { connection: proven, afresh: false };
      async function sendCured(curesLeft: number): Promise<Reply> {
        try {
          return await send(request, manner, options);
        } catch (error) {
          window.learnFrom(error);
          const cure = curesLeft > 0 ? cureFor(error, manner) : undefined;
          if (!cure) throw error;
          manner = cure.manner;
          options.onEvent?.({ type: 'cure', reason: messageOf(error), how: cure.how });
          return sendCured(curesLeft - 1);
        }
      }
      return withRetries(() => sendCured(MOST_CURES), { ...retry, hasAnswered }, options);
    },
  };
}

/** The second keeps the conversation once it has it: going back and forth would empty both prompt caches. */
function withFallback(first: Model, second: Model): Model {
  let current = first;
  return {
    get id() {
      return current.id;
    },
    get contextWindow() {
      return current.contextWindow;
    },
    get takesImages() {
      return current.takesImages;
    },
    async reply(request, options = {}) {
      const asked = current;
      try {
        return await asked.reply(request, options);
      } catch (error) {
        if (asked === second || !(error instanceof ModelError) || !FALLS_BACK.has(error.kind)) throw error;
        current = second;
        options.onEvent?.({ type: 'fallback', from: first.id, to: second.id, reason: error.message });
        return second.reply(request, options);
      }
    },
  };
}

/** Throws at once, with exit 3, if the model or its key is missing. It sends and loads nothing yet. */
export function createModel(settings: Settings): Model {
  const first = connectionOf(settings.inputs);
  const second = fallbackOf(settings.inputs, first);
  const model = connectModel(first, settings);
  return second ? withFallback(model, connectModel(second, settings)) : model;
}
