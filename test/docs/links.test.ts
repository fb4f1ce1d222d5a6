import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect } from 'chai';
import { ROOT } from '../support/moss.ts';

const PAGES = ['.', 'docs'].flatMap((folder) =>
  readdirSync(join(ROOT, folder))
    .filter((name) => name.endsWith('.md'))
    .map((name) => join(folder, name)),
);
const proseOf = (page) => readFileSync(join(ROOT, page), 'utf8').replaceAll(/^```[^]*?^```/gm, '');
const anchorOf = (title) =>
  title
    .toLowerCase()
    .replaceAll(/[^\p{L}\p{N} _-]/gu, '')
    .replaceAll(' ', '-');

function leadsSomewhere(page, link) {
  const [path, anchor] = link.split('#');
  const target = path ? join(dirname(page), path) : page;
  if (!existsSync(join(ROOT, target))) return false;
  return !anchor || [...proseOf(target).matchAll(/^#+ (.*)/gm)].some(([, text]) => anchorOf(text) === anchor);
}

describe('the manual', () => {
  it('has no link that leads nowhere', () => {
    const broken = PAGES.flatMap((page) =>
      [...proseOf(page).matchAll(/\]\((?!https?:)([^)\s]+)\)/g)]
        .filter(([, link]) => !leadsSomewhere(page, link))
        .map(([, link]) => `${page}: ${link}`),
    );
    expect(broken).to.eql([]);
  });

  it('names only source files that exist', () => {
    const missing = PAGES.flatMap((page) =>
      [...proseOf(page).matchAll(/`((?:host|shared|board-agent|proto|bench|examples)\/[\w./-]*)`/g)]
        .filter(([, path]) => !existsSync(join(ROOT, path)))
        .map(([, path]) => `${page}: ${path}`),
    );
    expect(missing).to.eql([]);
  });

  it('lists every page in its index, to which both READMEs lead', () => {
    const index = proseOf('docs/README.md');
    const names = PAGES.filter((page) => page.startsWith('docs')).map((page) => basename(page));
    expect(names.filter((name) => name !== 'README.md' && !index.includes(`(${name})`))).to.eql([]);
    for (const page of ['README.md', 'README.zh-CN.md']) expect(proseOf(page)).to.include('(docs/README.md)');
  });
});
