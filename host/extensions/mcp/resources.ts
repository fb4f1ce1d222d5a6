// A server's resources, offered as two more of its tools, so that the same rules cover them.
import type { Client } from '@modelcontextprotocol/client';
import type { RemoteTool } from './remote-tool.ts';

export function resourceTools(client: Client, timeout: number): RemoteTool[] {
  if (!client.getServerCapabilities()?.resources) return [];
  return [
    {
      name: 'list_resources',
      description:
        "List this server's resources (documents and data), and the templates of further addresses.",
      parameters: { type: 'object', properties: {} },
      async call(_, { signal }) {
        const { resources } = await client.listResources(undefined, { signal, timeout });
        // Many servers with resources do not know this request.
        const templates = await client
          .listResourceTemplates(undefined, { signal, timeout })
          .catch(() => undefined);
        const lines = [
          ...resources.map(({ uri, name, description }) => `${uri}: ${description ?? name}`),
          ...(templates?.resourceTemplates ?? []).map(
            ({ uriTemplate, name, description }) => `${uriTemplate}: ${description ?? name}`,
          ),
        ];
        return { content: [{ type: 'text', text: lines.join('\n') || 'It has no resources.' }] };
      },
    },
    {
      name: 'read_resource',
      description: "Read one of this server's resources.",
      parameters: { type: 'object', properties: { uri: { type: 'string' } }, required: ['uri'] },
      async call({ uri }, { signal }) {
        if (typeof uri !== 'string')
          return { content: [{ type: 'text', text: 'uri is missing.' }], isError: true };
        const { contents } = await client.readResource({ uri }, { signal, timeout });
        return { content: contents.map((resource) => ({ type: 'resource', resource })) };
      },
    },
  ];
}
