// HTML, SVG and XML in which all that is filled in stays text, unless it is markup made here.
import { harmless } from '../../shared/text.ts';

export class Markup {
  constructor(readonly source: string) {}
}

const ENTITIES: Record<string, string> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&quot;',
  "'": '&#39;',
};

type Part = Markup | string | number | false | undefined | readonly Part[];

function render(part: Part): string {
  if (part instanceof Markup) return part.source;
  if (typeof part === 'object') return part.map(render).join('');
  if (part === false || part === undefined) return '';
  return (
    harmless(String(part))
      // XML has no way to write these, nor half of a surrogate pair.
      .replaceAll(/[\ufffe\uffff\p{Surrogate}]/gu, '\ufffd')
      .replaceAll(/[&<>"']/g, (character) => ENTITIES[character] ?? '')
  );
}

export function markup(literals: TemplateStringsArray, ...parts: Part[]): Markup {
  return new Markup(literals.map((literal, index) => literal + render(parts[index])).join(''));
}
