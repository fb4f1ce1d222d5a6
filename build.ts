// Builds dist/: the `moss` binary and the SDK in shared chunks, and the board agent as one file.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import protobuf from 'protobufjs';
import { build, type BuildOptions, type Metafile } from 'esbuild';

const GENERATED = 'shared/generated';

function filesIn(folder: string, extension: string): string[] {
  return (existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [])
    .filter((name) => name.endsWith(extension))
    .map((name) => name.replaceAll('\\', '/'))
    .toSorted();
}

function runTool(script: string, ...args: string[]): void {
  execFileSync(process.execPath, [join('node_modules', script), ...args], { stdio: 'inherit' });
}

/** Neither side parses .proto text at run time: both load this descriptor. */
function compileContract(): void {
  const protos = filesIn('proto', '.proto').map((name) => `proto/${name}`);
  rmSync(GENERATED, { recursive: true, force: true });
  mkdirSync(GENERATED);
  if (protos.length === 0) return;
  writeFileSync(join(GENERATED, 'descriptor.json'), JSON.stringify(protobuf.loadSync(protos).toJSON()));
  runTool(
    '@grpc/proto-loader/build/bin/proto-loader-gen-types.js',
    ...'--longs=Number --enums=String --defaults --oneofs --grpcLib=@grpc/grpc-js'.split(' '),
    `--outDir=${GENERATED}`,
    ...protos,
  );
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
  // ssh2's optional native addons; it falls back to Node's own crypto.
  external: ['*.node', 'cpu-features'],
} satisfies BuildOptions;

rmSync('dist', { recursive: true, force: true });
compileContract();
const commands = filesIn('host/cli/commands', '.ts').map((name) => name.slice(0, -'.ts'.length));
const builds: Promise<{ metafile: Metafile }>[] = [
  build({
    ...common,
    entryPoints: { moss: 'host/cli/main.ts', index: 'host/index.ts' },
    outdir: 'dist',
    format: 'esm',
    splitting: true,
    chunkNames: 'chunks/[name]-[hash]',
    define: { COMMAND_FILES: JSON.stringify(commands.join('\n')), __dirname: '"."' },
    // Bundled CommonJS packages call require() for Node's own modules.
    banner: {
      js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
    },
  }),
];
if (existsSync('board-agent/main.ts')) {
  builds.push(
    build({ ...common, entryPoints: ['board-agent/main.ts'], outfile: 'dist/agent.cjs', minify: true }),
  );
}
const bundles = await Promise.all(builds);
writeFileSync('dist/LICENSES.txt', collectLicences(bundles.map((bundle) => bundle.metafile)));
runTool('typescript/bin/tsc', '--project', 'tsconfig.types.json');
