import { createHash } from 'node:crypto';
import { appendFileSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { findRun } from '../../host/ledger/store.ts';
import { hasCode } from '../../shared/error.ts';
import { chatUser } from '../support/chat.ts';
import { evidenceOf, LOCALLY, together, told } from '../support/checks.ts';
import { call } from '../support/model.ts';
import { newUser } from '../support/moss.ts';
import { waitFor } from '../support/wait.ts';

const TOKEN = 'Zq7<x>Lw9&Rk2"Vb5Nm8Tc';
/** What is left of the token however it is escaped or cut. */
const PIECES = /Lw9|Vb5Nm8|Zq7/;
const MEASURES = { expect: ['q < 2'], device: 'local' };
const ECHOES = 'echo "using $HF_TOKEN" | tee used.txt; echo MOSS metric q=1';
const checkFile = (check) => ({ 'check.yaml': JSON.stringify({ ...MEASURES, ...check }) });

/** An agent that is still running may remove a file of its own meanwhile. */
function textUnder(path) {
  try {
    const file = statSync(path);
    if (!file.isDirectory()) return file.isFile() ? readFileSync(path, 'utf8') : '';
    return readdirSync(path)
      .map((name) => textUnder(join(path, name)))
      .join('\n');
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return '';
    throw error;
  }
}

async function reportsOf(user) {
  const formats = ['md', 'json', 'html', 'junit', 'csv'];
  const exports = formats.map((format) => ['runs', 'export', '--format', format]);
  const results = await Promise.all([...exports, ['runs', 'show']].map((args) => user.moss(args)));
  expect(results.map(({ code }) => code)).to.deep.equal([0, 0, 0, 0, 0, 0]);
  return results.map(({ all }) => all).join('\n');
}

/** Makes the latest run what it would be if its secret had been stored, with every hash in order. */
function storeUnmasked(user) {
  const sha256 = (text) => createHash('sha256').update(text).digest('hex');
  const unmasked = (text) => text.replaceAll('[secret]', JSON.stringify(TOKEN).slice(1, -1));
  const { id, dir, entries } = findRun(user.workspace);
  const log = join(dir, 'events.jsonl');
  writeFileSync(log, '');
  let hash = id;
  for (const entry of entries as any[]) {
    for (const file of entry.files ?? []) {
      const text = unmasked(readFileSync(join(dir, file.path), 'utf8'));
      writeFileSync(join(dir, file.path), text);
      file.sha256 = sha256(text);
    }
    const body = unmasked(JSON.stringify(entry)).slice(0, -1);
    hash = sha256(hash + body).slice(0, 32);
    appendFileSync(log, `${body},"hash":"${hash}"}\n`);
  }
}

describe("a check's secrets", () => {
  together({
    async 'reach the workload, and no report, log or captured file'() {
      const run = `test "\${#HF_TOKEN}" = ${TOKEN.length}; printf %s "\${HF_TOKEN:0:2}"; sleep 0.1; echo "\${HF_TOKEN:2}"; ${ECHOES}; echo rtsp://admin:pw123@cam/1`;
      const env = { HF_TOKEN: TOKEN, SSH_PASSWORD: 'sunrise', USE_AUTH: 'true', MAX_TOKENS: '12345678' };
      const user = newUser(checkFile({ env, run, capture: ['used.txt'] }));
      const { code, all } = await user.moss([...LOCALLY, '--json']);
      const shown = [all, await reportsOf(user), textUnder(join(user.workspace, '.moss'))].join('\n');
      expect(code).to.equal(0);
      expect(shown)
        .to.not.match(PIECES)
        .and.not.match(/sunrise|pw123/);
      expect(shown).to.include('MAX_TOKENS=12345678').and.include('USE_AUTH=true');
      expect(shown).to.include('rtsp://admin:[secret]@cam/1');
      expect(evidenceOf(user).text('captured/used.txt')).to.equal('using [secret]\n');
      expect((await user.moss(['runs', 'verify'])).code).to.equal(0);
    },

    async 'are masked in the reports of a run that stored them'() {
      const user = newUser(checkFile({ env: { HF_TOKEN: TOKEN }, run: ECHOES }));
      await user.moss(LOCALLY);
      storeUnmasked(user);
      expect(textUnder(join(user.workspace, '.moss'))).to.match(PIECES);
      expect(await reportsOf(user)).to.not.match(PIECES);
    },

    async 'can be passed from the host, and a detached check is collected without them'() {
      const user = newUser(checkFile({ passEnv: ['HF_TOKEN'], run: ECHOES }));
      const missing = await user.moss(LOCALLY);
      expect(missing.code).to.equal(3);
      expect(missing.all).to.include('HF_TOKEN (passEnv:), which is not set');
      const env = { HF_TOKEN: TOKEN };
      const { runId } = (await user.json([...LOCALLY, '--detach'], { env })).value;
      expect((await user.moss(['task', 'resume', runId])).code).to.equal(0);
      expect(evidenceOf(user).text('output.log')).to.include('using [secret]');
      expect(textUnder(join(user.workspace, '.moss')) + textUnder(user.home)).to.not.match(PIECES);
    },

    async "cannot be one of moss's own keys"() {
      const user = newUser(checkFile({ passEnv: ['OPENAI_API_KEY'], run: ECHOES }), {
        OPENAI_API_KEY: TOKEN,
      });
      const { code, all } = await user.moss(LOCALLY);
      expect(code).to.equal(3);
      expect(all).to.include("one of moss's own keys");
    },

    async 'are read from the unchanged file when a stopped check is started again'() {
      const run = `test -e once || { touch once; sleep 60; }; echo MOSS metric q=$((\${#HF_TOKEN} - ${TOKEN.length - 1}))`;
      const files = checkFile({ env: { HF_TOKEN: TOKEN }, run, expect: ['q > 0'] });
      const user = newUser(files);
      const started = user.start(LOCALLY);
      await waitFor('the workload', () => existsSync(join(user.workspace, 'once')));
      started.child.kill('SIGINT');
      await started.done;
      const resume = () => user.moss(['task', 'resume', findRun(user.workspace).id]);
      writeFileSync(join(user.workspace, 'check.yaml'), files['check.yaml'].replace('Lw9', 'new'));
      expect((await resume()).all).to.include('secrets are not stored');
      writeFileSync(join(user.workspace, 'check.yaml'), files['check.yaml']);
      expect((await resume()).code).to.equal(0);
    },

    async 'are masked before a listing or the waiting message cuts them'() {
      const key = 'k3y-0123456789-abcdefghij';
      const user = newUser({}, { OPENAI_API_KEY: key });
      const check = (run) => ['check', '--device', 'local', '--expect', 'q < 2', '--run', run];
      const holder = user.start(check(`touch began; : padded ${key} ${key}; sleep 60`));
      await waitFor('the workload', () => existsSync(join(user.workspace, 'began')));
      const unknowing = { env: { OPENAI_API_KEY: undefined } };
      const waiter = user.start(check('true'), unknowing);
      await told(waiter, 'padded');
      const { stdout } = await user.moss(['device', 'jobs', 'local'], unknowing);
      for (const { child, done } of [waiter, holder]) await (child.kill('SIGINT'), done);
      expect(stdout + waiter.output.stderr)
        .to.include('padded [secret]')
        .and.not.include('k3y-');
    },

    async 'bend no figure and no verdict'() {
      const env = { A_TOKEN: 'workload', B_TOKEN: 'throughput', PIN_KEY: '12345678', C_KEY: 'measurement' };
      const run = `echo MOSS metric throughput=12345678 series=rtsp://u:first-one@c; echo MOSS metric throughput=5 series=rtsp://u:other-one@c`;
      const user = newUser(checkFile({ env, run, expect: ['throughput.max < 100'] }));
      const { code, value } = await user.json(LOCALLY);
      expect([code, value.criteria[0].observed, value.criteria[0].source]).to.deep.equal([
        1,
        12345678,
        'workload',
      ]);
      const samples = evidenceOf(user).text('samples.jsonl');
      expect(new Set(samples.match(/rtsp[^"]*/g)).size).to.equal(2);
      expect(samples).to.not.include('-one');
      expect((await user.moss(['runs', 'verify'])).code).to.equal(0);
    },

    async 'leave alone a metric or a series that only begins as they do'() {
      const run = 'echo MOSS metric latency=1 series=camera; echo MOSS metric latency=-900 series=camera >&2';
      const env = { A_TOKEN: 'camera-0123456789', B_TOKEN: 'latency-0123456789' };
      const user = newUser(checkFile({ env, run, expect: ['latency[camera].max < 40ms'] }));
      const { code, all } = await user.moss(LOCALLY);
      expect(code).to.not.equal(0);
      expect(all).to.include('-900');
      expect(evidenceOf(user).text('samples.jsonl')).to.not.include('[secret]');
    },

    async "are masked when they come from the host's environment, which commands still get"() {
      const user = await chatUser([
        call('exec', { command: 'echo $HF_TOKEN $ftp_proxy ${#HF_TOKEN}' }),
        'Done.',
      ]);
      await user.moss(['-p', 'Look.'], { env: { HF_TOKEN: TOKEN, ftp_proxy: 'http://me:pw123@proxy' } });
      expect(user.results()[0]).to.include(`[secret] http://me:[secret]@proxy ${TOKEN.length}`);
    },

    async 'are not shown to the model'() {
      const steps = [
        call('device_measure', { file: 'check.yaml' }),
        call('read_file', { path: 'check.yaml' }),
        'Done.',
      ];
      const user = await chatUser(steps, checkFile({ env: { HF_TOKEN: TOKEN }, run: `${ECHOES}; exit 1` }));
      await user.ask('Measure.', '--device', 'local');
      expect(JSON.stringify(user.model.requests)).to.include('using [secret]').and.not.match(PIECES);
    },
  });
});
