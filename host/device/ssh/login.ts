// Logging in to one host. What the person typed stays in this object's memory, so that a redial does not ask again.
import type { AnyAuthMethod, AuthenticationType, ParsedKey, Prompt as Challenge } from 'ssh2';
import { messageOf } from '../../../shared/error.ts';
import { keepSecret } from '../../../shared/secrets.ts';
import type { Device } from '../registry/device.ts';
import { Refusal } from '../link/link.ts';
import type { KeyFile } from './key-file.ts';
import { asAgent, findIdentities } from './keys.ts';
import { nameOf } from './pins.ts';
import type { Hop } from './route.ts';

const TRIES = 3;

/** One connection's side of the login. */
export interface Exchange {
  /** The methods that the host last said it would take. */
  methods: AuthenticationType[];
  /** Undefined when nobody is there. */
  ask: ((question: string, isSecret: boolean) => Promise<string>) | undefined;
}

interface Typed {
  password: string | undefined;
  /** Those that a passphrase has opened, by path. */
  keys: Map<string, ParsedKey>;
}

/** What the person has typed, for each user and host. */
export type TypedSecrets = Map<string, Typed>;

export class Login {
  /** How the latest attempt identified the user. After a success, that is what worked. */
  credential = 'no credential';
  sentPassword = false;
  /** Set when the host hung up over too many keys, before a password could be tried. */
  skipsKeys = false;

  readonly #device: Device;
  readonly #hop: Hop;
  readonly #usesKeysOnly: boolean;
  readonly #typed: Typed;
  readonly #env = process.env;
  readonly #tried = new Set<string>();
  readonly #problems = new Set<string>();

  constructor(device: Device, hop: Hop, typed: TypedSecrets, usesKeysOnly = false) {
    const login = `${hop.user}@${nameOf(device, hop)}`;
    this.#typed = typed.get(login) ?? { password: undefined, keys: new Map() };
    typed.set(login, this.#typed);
    this.#usesKeysOnly = usesKeysOnly;
    this.#device = device;
    this.#hop = hop;
  }

  /** Each is yielded when the one before it has failed. */
  async *attempts(exchange: Exchange): AsyncGenerator<AnyAuthMethod> {
    if (this.#usesKeysOnly) return yield* this.#keys(exchange);
    const username = this.#hop.user;
    const known = this.#typed.password ?? this.#givenPassword();
    const startsWithPassword = known !== undefined && !this.#hop.hasNamedKeys;
    if (!startsWithPassword) yield* this.#keys(exchange);
    // This admits a board that has no password, and makes any other say what it wants.
    this.credential = 'no credential';
    yield { type: 'none', username };
    yield* this.#passwords(exchange, known);
    if (startsWithPassword) yield* this.#keys(exchange);
  }

  refusal({ methods, ask }: Exchange): Refusal {
    const { id, passwordEnv } = this.#device;
    const tried = this.#tried.size > 0 ? `Tried ${[...this.#tried].join(', ')}.` : 'Found no key to offer.';
    const takes = methods.length > 0 ? ` It takes: ${methods.join(', ')}.` : '';
    const lines = [
      `${nameOf(this.#device, this.#hop)} refused the login as ${this.#hop.user}.`,
      tried + takes,
    ];
    const takesPassword = methods.includes('password') || methods.includes('keyboard-interactive');
    let next = `Check the user and the key, then: moss device add ${id} USER@HOST --key FILE --replace`;
    if (!this.#hop.isBoard) next = 'Give the jump host its User and IdentityFile in ~/.ssh/config.';
    else if (takesPassword && passwordEnv !== undefined)
      next = `Check the user name, and the password in $${passwordEnv}.`;
    else if (takesPassword && !ask) {
      next = `Run this in a terminal to type the password, or: moss device add ${id} USER@HOST --password-env VAR --replace`;
    } else if (takesPassword) next = 'Check the user name and the password.';
    return new Refusal([...lines, ...this.#problems].join('\n  '), next);
  }

  #attempting(credential: string): void {
    this.credential = credential;
    this.#tried.add(credential);
  }

  #variable(name: string | undefined): string | undefined {
    if (name !== undefined && !this.#env[name]) this.#problems.add(`$${name} is not set.`);
    return (name && this.#env[name]) || undefined;
  }

  /** The board's password is never shown to a jump host. */
  #givenPassword(): string | undefined {
    return this.#hop.isBoard ? this.#variable(this.#device.passwordEnv) : undefined;
  }

  async *#keys(exchange: Exchange): AsyncGenerator<AnyAuthMethod> {
    if (this.skipsKeys) return;
    const onProblem = (text: string): void => void this.#problems.add(text);
    const identities = await findIdentities(this.#hop, {
      unlock: (file) => this.#unlock(file, exchange),
      onProblem,
    });
    for (const identity of identities) {
      this.#attempting(identity.source === 'ssh-agent' ? 'ssh-agent' : `key ${identity.source}`);
      const sign: typeof identity.sign = (data, options) =>
        identity.sign(data, options).catch((error: unknown) => {
          onProblem(messageOf(error));
          throw error;
        });
      yield { type: 'agent', username: this.#hop.user, agent: asAgent({ ...identity, sign }) };
    }
  }

  async #unlock(file: KeyFile, { ask }: Exchange): Promise<ParsedKey> {
    const { passphraseEnv } = this.#device;
    // A key with no passphrase is not remembered, or a link that is down would be kept for its sake.
    let key = this.#typed.keys.get(file.path) ?? file.unlock();
    if (key) return key;
    const given = this.#variable(passphraseEnv);
    if (given !== undefined) key = file.unlock(given);
    for (let tries = 0; !key && ask && tries < TRIES; tries++) {
      key = file.unlock(await ask(`Passphrase for ${file.path}`, true));
    }
    if (key) {
      this.#typed.keys.set(file.path, key);
      return key;
    }
    throw new Error(
      given === undefined && !ask
        ? `${file.path} is locked: load it with ssh-add, or name its passphrase with --passphrase-env.`
        : `The passphrase does not open ${file.path}.`,
    );
  }

  async *#passwords(exchange: Exchange, known: string | undefined): AsyncGenerator<AnyAuthMethod> {
    const { user: username, host } = this.#hop;
    const tries = known === undefined ? (exchange.ask ? TRIES : 0) : 1;
    const password = async (): Promise<string> => {
      // What was typed before this question was wrong, and must not be what the next connection tries.
      if (known === undefined) this.#typed.password = undefined;
      const text = known ?? (await exchange.ask?.(`Password for ${username}@${host}`, true)) ?? '';
      if (known === undefined) this.#typed.password = text;
      keepSecret(text);
      this.sentPassword = true;
      return text;
    };
    for (let count = 0; count < tries; count++) {
      if (exchange.methods.includes('password')) {
        this.#attempting('a password');
        yield { type: 'password', username, password: await password() };
      } else if (exchange.methods.includes('keyboard-interactive')) {
        this.#attempting('a password');
        yield this.#interactive(exchange, password);
      }
    }
  }

  /** The host words its own questions. The first hidden one is the password; a person answers any other. */
  #interactive(exchange: Exchange, password: () => Promise<string>): AnyAuthMethod {
    let hasGivenPassword = false;
    const answerAll = async (challenges: Challenge[]): Promise<string[]> => {
      const answers: string[] = [];
      for (const { prompt, echo = false } of challenges) {
        const isPassword = !echo && !hasGivenPassword && !/code|token|otp|one.time/i.test(prompt);
        hasGivenPassword ||= isPassword;
        const question = `${this.#hop.host} asks: ${prompt.trim().replace(/[:：]$/, '')}`;
        if (!isPassword && !exchange.ask) this.#problems.add(`${question}, which needs a terminal.`);
        answers.push((await (isPassword ? password() : exchange.ask?.(question, !echo))) ?? '');
      }
      return answers;
    };
    return {
      type: 'keyboard-interactive',
      username: this.#hop.user,
      // A question that was interrupted has already ended the connection.
      prompt: (_name, _instructions, _language, challenges, finish) =>
        void answerAll(challenges).then(finish, () => {}),
    };
  }
}
