// Builds dist/: the `moss` binary and the SDK, each in chunks that load on demand, and the board agent as one file.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { build, transform, type BuildOptions, type Metafile, type Plugin } from 'esbuild';
import { contractSource } from './proto/compile.ts';
import { checkJsonSchema } from './shared/check/json-schema.ts';

const GENERATED = 'shared/generated';

function filesIn(folder: string, extension: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith(extension))
    .map((name) => name.replaceAll('\\', '/'))
    .toSorted();
}

function runTool(script: string, ...args: string[]): string {
  return execFileSync(process.execPath, [join('node_modules', script), ...args], { encoding: 'utf8' });
}

/** Neither side parses .proto text at run time: both load the code that is made here. */
function compileContract(): void {
  const protos = filesIn('proto', '.proto').map((name) => `proto/${name}`);
  rmSync(GENERATED, { recursive: true, force: true });
  mkdirSync(GENERATED);
  runTool(
    '@grpc/proto-loader/build/bin/proto-loader-gen-types.js',
    ...'--longs=Number --enums=String --defaults --oneofs --grpcLib=@grpc/grpc-js'.split(' '),
    `--outDir=${GENERATED}`,
    ...protos,
  );
  // The index of each file is for proto-loader, which moss does not run. That of one with no service does not compile.
  for (const name of readdirSync(GENERATED)) if (name.endsWith('.ts')) rmSync(join(GENERATED, name));
  writeFileSync(join(GENERATED, 'contract.ts'), contractSource(protos));
}

/** The bundles hold other people's code, so their licences travel with them. */
function collectLicences(bundles: Metafile[]): string {
  const inputs = bundles.flatMap((bundle) => Object.keys(bundle.inputs));
  const packages = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  return [...packages]
    .toSorted()
    .flatMap((folder) =>
      readdirSync(folder)
        .filter((name) => /^(licen[cs]e|notice)/i.test(name))
        .map(
          (name) =>
            `# ${folder.split('node_modules/').at(-1)}\n\n${readFileSync(join(folder, name), 'utf8')}`,
        ),
    )
    .join('\n\n');
}

const common = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  metafile: true,
  logLevel: 'warning',
  external: [
    // ssh2's optional native addons; it falls back to Node's own crypto.
    '*.node',
    'cpu-features',
    // grpc-js asks for it only to serve channelz and load reports, from .proto files that are not bundled.
    '@grpc/proto-loader',
  ],
} satisfies BuildOptions;

const chunked = { ...common, format: 'esm', splitting: true } satisfies BuildOptions;

interface Scripts {
  /** By file name, which holds a hash of the content. Each is one function of (module, require, location). */
  chunks: Record<string, string>;
  main: string;
  metafile: Metafile;
}

/** esbuild's own conversion would give each chunk a set of helpers, and define each of its names twice. */
function withPlainExports(chunk: string): string {
  return chunk.replace(/export\{([^{}]*)\};\s*$/, (_, list: string) => {
    const getters = list
      .split(',')
      .filter(Boolean)
      .map((item) => {
        const [local, exported = local] = item.split(' as ');
        return `get ${exported}(){return ${local}}`;
      });
    return `module.exports={__proto__:{__esModule:true},${getters.join()}};`;
  });
}

/** Chunks that `vm.Script` can run. esbuild splits only ES modules, so they are made as those and converted. */
async function buildScripts(entry: string, options: BuildOptions): Promise<Scripts> {
  const { metafile, outputFiles } = await build({
    ...chunked,
    ...options,
    entryPoints: [entry],
    outdir: 'dist',
    entryNames: '[name]-[hash]',
    minifyWhitespace: true,
    legalComments: 'none',
    metafile: true,
    write: false,
  });
  const converted = outputFiles.map(async ({ path, text }) => {
    const { code } = await transform(withPlainExports(text), {
      format: 'cjs',
      target: common.target,
      supported: { 'dynamic-import': false },
      define: { 'import.meta.url': 'location' },
      minifyWhitespace: true,
      minify: options.minify,
      // Node prints the whole line of an uncaught error.
      lineLimit: 200,
    });
    return [basename(path), `(function (module, require, location) {"use strict"; ${code}})`] as const;
  });
  const [main = ''] =
    Object.entries(metafile.outputs).find(([, { entryPoint }]) => entryPoint === entry) ?? [];
  return { chunks: Object.fromEntries(await Promise.all(converted)), main: basename(main), metafile };
}

async function buildBinary(): Promise<Metafile> {
  const commands = filesIn('host/cli/commands', '.ts').map((name) => name.slice(0, -'.ts'.length));
  const { chunks, main, metafile } = await buildScripts('host/main.ts', {
    define: { COMMAND_FILES: JSON.stringify(commands.join('\n')), __dirname: '"."' },
    plugins: [lateWidths, noSubprocesses],
  });
  mkdirSync('dist/cli', { recursive: true });
  for (const [name, code] of Object.entries(chunks)) writeFileSync(join('dist/cli', name), code);
  // For the tests of what each command loads.
  const sources = Object.entries(metafile.outputs).map(([path, { inputs }]) => [
    basename(path),
    Object.keys(inputs),
  ]);
  writeFileSync('dist/cli/sources.json', JSON.stringify(Object.fromEntries(sources)));
  writeFileSync('dist/check.schema.json', JSON.stringify(checkJsonSchema()));
  const launcher = { ...common, entryPoints: ['host/cli/launch.ts'] };
  const define = { MAIN_CHUNK: JSON.stringify(main) };
  // Node starts a script 5 ms sooner than an ES module. The links that `npm link` made for 0.1.0 lead to the latter.
  await build({ ...launcher, outfile: 'dist/moss.js', format: 'esm', define });
  await build({
    ...launcher,
    outfile: 'dist/moss.cjs',
    format: 'cjs',
    define: { ...define, 'import.meta.url': 'location' },
    banner: { js: "'use strict';\nconst location = require('node:url').pathToFileURL(__filename).href;" },
  });
  return metafile;
}

/** Rewrites files of a library. An upgrade that moves them, or makes the rewrite idle, fails the build. */
function patch(
  name: string,
  filters: RegExp[],
  rewrite: (source: string) => string | Promise<string>,
): Plugin {
  return {
    name,
    setup(bundler) {
      const waiting = new Set(filters);
      for (const filter of filters) {
        bundler.onLoad({ filter }, async ({ path }) => {
          const source = readFileSync(path, 'utf8');
          const contents = await rewrite(source);
          if (contents !== source) waiting.delete(filter);
          return { contents };
        });
      }
      bundler.onEnd(() => ({
        errors: [...waiting].map((filter) => ({ text: `The patch changed no file that fits ${filter}.` })),
      }));
    },
  };
}

/** string-width builds its tables of graphemes and emoji as it loads, which takes as long as starting Node. */
const lateWidths = patch('late-widths', [/string-width.index\.js$/], (source) =>
  source.replace(/^const (segmenter|rgiEmojiRegex) = (.+);$/gm, (_line, name: string, value: string) => {
    const method = name === 'segmenter' ? 'segment' : 'test';
    const make = value.startsWith('/') ? `new RegExp(${JSON.stringify(value.slice(1, -2))}, 'v')` : value;
    return `const ${name} = { ${method}(text) { return (this.made ??= ${make}).${method}(text); } };`;
  }),
);

/** commander loads this only for subcommands that are programs of their own, and moss has none. */
const noSubprocesses = patch('no-subprocesses', [/commander.lib.command\.js$/], (source) =>
  source.replace("require('node:child_process')", 'undefined'),
);

/** zod keeps its settings on globalThis, where moss's copy and a program's own would change each other's. */
const privateZod = patch('private-zod', [/zod.v4.core.core\.js$/, /zod.v4.core.registries\.js$/], (source) =>
  source.includes('globalThis.__zod') ? `const globalThis = {};\n${source}` : source,
);

async function buildSdk(): Promise<Metafile> {
  const { metafile } = await build({
    ...chunked,
    entryPoints: ['host/index.ts'],
    outdir: 'dist',
    chunkNames: 'chunks/[name]-[hash]',
    define: { __dirname: '"."' },
    plugins: [privateZod],
    // Bundled CommonJS packages call require() for Node's own modules.
    banner: {
      js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
    },
  });
  return metafile;
}

/** systeminformation is CommonJS that calls import() on itself, and a split chunk of it has no named exports. */
const wholeInventory = patch('whole-inventory', [/systeminformation.dist.*\.js$/], async (source) =>
  /\bimport\(/.test(source)
    ? (await transform(source, { supported: { 'dynamic-import': false } })).code
    : source,
);

async function buildAgent(): Promise<Metafile> {
  const { chunks, main, metafile } = await buildScripts('board-agent/main.ts', {
    minify: true,
    plugins: [wholeInventory],
    define: { __filename: 'location', __dirname: '"."' },
  });
  await build({
    ...common,
    entryPoints: ['board-agent/unpack.ts'],
    outfile: 'dist/agent.cjs',
    define: { CHUNKS: JSON.stringify(chunks), MAIN_CHUNK: JSON.stringify(main) },
  });
  return metafile;
}

/** tsc writes a declaration for each source file. Only those that the SDK's own reach are kept. */
function buildTypes(): void {
  const tsc = 'typescript/bin/tsc';
  runTool(tsc, '--project', 'tsconfig.types.json');
  const listed = runTool(tsc, '--ignoreConfig', '--listFilesOnly', 'dist/types/host/index.d.ts');
  const reached = new Set(listed.split(/\r?\n/).map((path) => resolve(path)));
  for (const name of filesIn('dist/types', '.d.ts')) {
    if (!reached.has(resolve('dist/types', name))) rmSync(join('dist/types', name));
  }
}

rmSync('dist', { recursive: true, force: true });
compileContract();
const bundles = await Promise.all([buildBinary(), buildSdk(), buildAgent()]);
writeFileSync('dist/LICENSES.txt', collectLicences(bundles));
buildTypes();
