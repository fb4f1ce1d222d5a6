// Turns the .proto files into the source of shared/generated/contract.ts. protobufjs would write the same functions
// at run time, from a descriptor, which took a third of a short command's time.
import protobuf, { type Namespace, type ReflectionObject, type Type } from 'protobufjs';

function declaredIn(space: Namespace): ReflectionObject[] {
  return space.nestedArray.flatMap((each) => [
    each,
    ...(each instanceof protobuf.Namespace ? declaredIn(each) : []),
  ]);
}

/** The functions find the type of their nth field in `types[n]`. */
function messageSource(type: Type): string {
  const fields = type.fieldsArray.map(({ resolvedType }) =>
    resolvedType instanceof protobuf.Enum
      ? { values: withNames(resolvedType) }
      : (resolvedType?.fullName ?? null),
  );
  return `(types) => ({
    fields: ${JSON.stringify(fields)},
    ctor: ${protobuf.Type.generateConstructor(type).toString()},
    encode: ${protobuf.encoder(type).toString()},
    decode: ${protobuf.decoder(type).toString()},
    fromObject: ${protobuf.converter.fromObject(type).toString()},
    toObject: ${protobuf.converter.toObject(type).toString()},
  })`;
}

/** By name and by number, as protobufjs looks them up. */
function withNames({ values, valuesById }: protobuf.Enum): object {
  return { ...valuesById, ...values };
}

export function contractSource(protos: string[]): string {
  const root = protobuf.loadSync(protos);
  root.resolveAll();
  const declared = declaredIn(root);
  const messages = declared.filter((each) => each instanceof protobuf.Type);
  const services = declared
    .filter((each) => each instanceof protobuf.Service)
    .map(({ name, methodsArray }) => [
      name,
      methodsArray.map((method) => ({
        name: method.name,
        request: method.resolvedRequestType?.fullName,
        response: method.resolvedResponseType?.fullName,
        requestStream: method.requestStream === true,
        responseStream: method.responseStream === true,
      })),
    ]);
  return `// @ts-nocheck
import protobuf from 'protobufjs/minimal.js';
import type { Contract } from '../wire.ts';
const { Reader, Writer, util } = protobuf;
export const contract: Contract = {
  services: ${JSON.stringify(Object.fromEntries(services))},
  messages: {${messages.map((type) => `'${type.fullName}': ${messageSource(type)}`).join(',\n')}},
};
`;
}
