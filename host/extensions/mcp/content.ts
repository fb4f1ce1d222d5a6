// What a server returned, in the forms that a model can be sent.
import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client';
import type { Image } from '../../../shared/message.ts';
import { formatBytes } from '../../../shared/size.ts';
import type { ToolResult } from '../../conversation/tool.ts';

/** A provider refuses the whole conversation for one image of another kind, or past these limits. */
const SIGNATURES = new Map([
  ['iVBORw0KGg', 'image/png'],
  ['/9j/', 'image/jpeg'],
  ['R0lGOD', 'image/gif'],
  ['UklGR', 'image/webp'],
]);
const LONGEST_BASE64 = 5_000_000;
const MOST_IMAGES = 8;

function describeData(base64: string, type: string | undefined, images: Image[]): string {
  const mediaType = [...SIGNATURES].find(([start]) => base64.startsWith(start))?.[1];
  const fits = base64.length <= LONGEST_BASE64 && images.length < MOST_IMAGES;
  if (!mediaType || !type?.startsWith('image/') || !fits)
    return `[${formatBytes(Buffer.byteLength(base64, 'base64'))} of ${type ?? 'data'}, which cannot be shown]`;
  return `[image ${images.push({ mediaType, base64 })}]`;
}

function describeBlock(block: ContentBlock, images: Image[]): string {
  switch (block.type) {
    case 'text':
      return block.text;
    case 'image':
    case 'audio':
      return describeData(block.data, block.mimeType, images);
    case 'resource_link':
      return `[resource ${block.uri}: ${block.description ?? block.name}]`;
    case 'resource': {
      const { resource } = block;
      if ('text' in resource) return `[resource ${resource.uri}]\n${resource.text}`;
      return `[resource ${resource.uri}]\n${describeData(resource.blob, resource.mimeType, images)}`;
    }
  }
}

/** Never sets `ran`, so another program's claim that a check passed does not count as evidence. */
export function toolResultOf({ content, structuredContent, isError }: CallToolResult): ToolResult {
  const images: Image[] = [];
  const parts = content.map((block) => describeBlock(block, images));
  const hasText = content.some(({ type }) => type === 'text');
  if (structuredContent !== undefined && !hasText) parts.push(JSON.stringify(structuredContent));
  return { text: parts.join('\n') || 'It returned nothing.', isError, ...(images.length > 0 && { images }) };
}
