// The contract in proto/, as both sides use it: typed methods and messages.
import type { MethodDefinition } from '@grpc/proto-loader';
import { contract } from './generated/contract.ts';
import type { AgentDefinition } from './generated/moss/board/v1/Agent.ts';
import type { JobsDefinition } from './generated/moss/board/v1/Jobs.ts';

const PACKAGE = 'moss.board.v1';

/** A connection that begins with this, a name and a line feed is a raw channel. Any other is gRPC. */
export const RAW_PREFIX = 'RAW ';

/** As proto-loader-gen-types is told in build.ts, so that the generated types are true. */
const DECODING = { longs: Number, enums: String, defaults: true, arrays: true, objects: true, oneofs: true };

/** A message's type, with the functions that protobufjs writes for it. */
interface MessageType {
  /** For each field: the name of its message, its enum, or null. */
  fields: (string | object | null)[];
  fromObject(message: object): object;
  encode(message: object): { finish(): Uint8Array };
  decode(bytes: Uint8Array): object;
  toObject(message: object, options: typeof DECODING): unknown;
}

/** What proto/compile.ts makes. */
export interface Contract {
  services: Record<
    string,
    { name: string; request: string; response: string; requestStream: boolean; responseStream: boolean }[]
  >;
  /** Each takes the list in which it will find the types of its fields. */
  messages: Record<string, (types: unknown[]) => MessageType>;
}

const made = new Map<string, MessageType>();

/** Made at its first use: a command needs a few of them. */
function typeOf(fullName: string): MessageType {
  const known = made.get(fullName);
  if (known) return known;
  const types: unknown[] = [];
  const type = contract.messages[fullName]?.(types);
  if (!type) throw new Error(`proto/ has no message ${fullName}.`);
  made.set(fullName, type);
  types.push(...type.fields.map((field) => (typeof field === 'string' ? typeOf(field) : field)));
  return type;
}

/** A message is sent as `Sent`, where any field may be left out, and arrives as `Received`, with all. */
export interface Codec<Sent, Received> {
  encode: (message: Sent) => Buffer;
  decode: (bytes: Uint8Array) => Received;
}

/** The codec of a message, given its two generated types: `codec<Record, Record__Output>('Record')`. */
export function codec<Sent extends object, Received>(name: string): Codec<Sent, Received> {
  const fullName = name.startsWith('.') ? name : `.${PACKAGE}.${name}`;
  return {
    encode(message) {
      const type = typeOf(fullName);
      const bytes = type.encode(type.fromObject(message)).finish();
      return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    },
    decode(bytes) {
      const type = typeOf(fullName);
      // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- both are generated from proto/
      return type.toObject(type.decode(bytes), DECODING) as Received;
    },
  };
}

/**
 * The methods of a service, given its generated type: `service<JobsDefinition>('Jobs')`. proto-loader would
 * do the same, but it also builds reflection data, which every command and the idle agent would pay for.
 */
export function service<Definition>(name: string): Definition {
  const found = contract.services[name];
  if (!found) throw new Error(`proto/ has no service ${name}.`);
  const methods = found.map((method) => {
    const [request, response] = [codec(method.request), codec(method.response)];
    const definition: Partial<MethodDefinition<object, object, unknown, unknown>> = {
      path: `/${PACKAGE}.${name}/${method.name}`,
      requestStream: method.requestStream,
      responseStream: method.responseStream,
      requestSerialize: request.encode,
      requestDeserialize: request.decode,
      responseSerialize: response.encode,
      responseDeserialize: response.decode,
    };
    return [method.name, definition] as const;
  });
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- both are generated from proto/
  return Object.fromEntries(methods) as Definition;
}

export const Agent = service<AgentDefinition>('Agent');
export const Jobs = service<JobsDefinition>('Jobs');
