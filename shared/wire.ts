// The contract in proto/, as both sides use it: typed methods and messages.
import type { MethodDefinition } from '@grpc/proto-loader';
import protobuf from 'protobufjs/light.js';
import descriptor from './generated/descriptor.json' with { type: 'json' };
import type { AgentDefinition } from './generated/moss/board/v1/Agent.ts';
import type { JobsDefinition } from './generated/moss/board/v1/Jobs.ts';

const PACKAGE = 'moss.board.v1';

/** A connection that begins with this, a name and a line feed is a raw channel. Any other is gRPC. */
export const RAW_PREFIX = 'RAW ';

/** As proto-loader-gen-types is told in build.ts, so that the generated types are true. */
const DECODING = { longs: Number, enums: String, defaults: true, arrays: true, objects: true, oneofs: true };

// protobufjs's types demand fields that its own JSON leaves out.
const root = protobuf.Root.fromJSON(Object(descriptor));

/** A message is sent as `Sent`, where any field may be left out, and arrives as `Received`, with all. */
export interface Codec<Sent, Received> {
  encode: (message: Sent) => Buffer;
  decode: (bytes: Uint8Array) => Received;
}

/** The codec of a message, given its two generated types: `codec<Record, Record__Output>('Record')`. */
export function codec<Sent extends object, Received>(name: string): Codec<Sent, Received> {
  const type = root.lookupType(name.startsWith('.') ? name : `${PACKAGE}.${name}`);
  return {
    encode(message) {
      const bytes = type.encode(type.fromObject(message)).finish();
      return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    },
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the type is generated from this descriptor
    decode: (bytes) => type.toObject(type.decode(bytes), DECODING) as Received,
  };
}

/**
 * The methods of a service, given its generated type: `service<JobsDefinition>('Jobs')`. proto-loader would
 * do the same, but it also builds reflection data, which every command and the idle agent would pay for.
 */
export function service<Definition>(name: string): Definition {
  const found = root.lookupService(`${PACKAGE}.${name}`);
  const methods = found.methodsArray.map((method) => {
    const request = codec(found.lookupType(method.requestType).fullName);
    const response = codec(found.lookupType(method.responseType).fullName);
    const definition: Partial<MethodDefinition<object, object, unknown, unknown>> = {
      path: `/${PACKAGE}.${name}/${method.name}`,
      requestStream: method.requestStream === true,
      responseStream: method.responseStream === true,
      requestSerialize: request.encode,
      requestDeserialize: request.decode,
      responseSerialize: response.encode,
      responseDeserialize: response.decode,
    };
    return [method.name, definition] as const;
  });
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the type is generated from this descriptor
  return Object.fromEntries(methods) as Definition;
}

export const Agent = service<AgentDefinition>('Agent');
export const Jobs = service<JobsDefinition>('Jobs');
