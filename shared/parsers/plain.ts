// A program's own print of a rate or a time. The hard part is to tell it from a setting that is echoed.
import { type Emit, type Format, FPS, Mark, PER_SECOND, subject } from './format.ts';
import { NAMES_A_FIGURE, type Phrase, phrasesIn } from './plain-words.ts';
import { quantityOf } from './quantity.ts';
import { unitWatcher } from './unitless.ts';
import { unitNamed } from './units.ts';
import { SETTING, TAGS } from './unread.ts';

const word = (words: string, chinese = '(?!)'): RegExp =>
  new RegExp(`(?<![a-z])(?:${words})(?![a-z])|${chinese}`, 'i');

const ECHO = word(
  'nominal|timeout|interval|threshold|deadline|wanted|option\\w?|args|namespace|usage|sleep\\w{0,3}|wait\\w{0,3}|cap_prop_fps',
  '配置|设定|期望|默认|参数|限制|上限|阈值|超时|打开|支持',
);
const MEASURED = word('actual|measured|real|current|achieved', '实际|实测|当前|实时');
/** A time that is spent once, or a rate that goes in. */
const NOT_A_FRAME = word(
  'load\\w{0,3}|init\\w{0,10}|warm[ _-]?up|start[ _-]?up|build\\w{0,3}|compil\\w{1,5}|first|eta|remaining|(?:input|in|sub|source|video)[ _](?:[a-z]{1,8} )?(?:fps|frame ?rate)',
  '加载|初始化|预热|启动|剩余|(?:输入|视频)帧率',
);
/** What a camera or a file is said to be, beside its rate. */
const MODE = /\d{3,4} ?[x×*] ?\d{3,4}|\d{3,4}p\b|@ ?\d|width|height|resolution|分辨率/i;
const STANDARD_RATES = new Set([
  5, 7.5, 10, 15, 20, 23.976, 23.98, 24, 25, 29.97, 30, 50, 59.94, 60, 90, 100, 120,
]);
const AVERAGE = word('avg|average\\w?|mean|overall', '平均');
/** An average that says how far it looks back is the rate now. */
const WINDOW = /\d ?(?:帧内|秒内)|最近|(?:last|past) \d|moving|rolling/i;
const STATISTICS = [
  ['max', word('max(?:imum)?|peak|worst', '最大|最高')],
  ['min', word('min(?:imum)?|best', '最小|最低')],
  ['p50', word('p50|median', '中位')],
  ...['p90', 'p95', 'p99'].map((stat) => [stat, word(stat)] as const),
] as const;
const STREAM =
  /(?<![a-z])(?:cam(?:era)?|stream|channel|ch|thread|worker|相机|摄像头|通道|线程)[ _#[]{0,2}\d{1,3}(?![\d.x])/i;
const NODE = /\] \[([a-z][\w./-]{0,63})\]: /;
const STAGE = word(
  'cap(?:ture)?|cam(?:era)?|display|render|draw|decode|encode|det(?:ect(?:or|ion)?)?|infer(?:ence)?|track(?:er|ing)?|nms|total|e2e|[bcgn]pu|left|right|depth|color',
  '采集|显示|解码|编码|检测|推理|跟踪|总',
);
/** A slow board takes seconds for a frame. */
const MAY_BE_SECONDS = 10;
const STEADY_LINES = 4;
const MOST_SHAPES = 1000;

const isSetting = (text: string): boolean => SETTING.test(text) || ECHO.test(text);

/** A value that somebody may have chosen. */
function isRound({ metric, label, amount }: Phrase): boolean {
  if (metric === FPS) return STANDARD_RATES.has(Number(Number(amount).toFixed(3)));
  return /^(?:latency|delay|延迟|延时)$/.test(label) && /^\d*0$/.test(amount);
}

function isEcho(phrase: Phrase, line: string, opening: string): boolean {
  if (isSetting(phrase.clause) || NOT_A_FRAME.test(phrase.clause)) return true;
  if (MEASURED.test(phrase.clause)) return false;
  return (
    isSetting(opening) ||
    NOT_A_FRAME.test(opening) ||
    (isRound(phrase) && phrase.metric === FPS && MODE.test(line))
  );
}

const isAverage = ({ metric, clause }: Phrase): boolean =>
  AVERAGE.test(clause) && !(metric === FPS && WINDOW.test(clause));

/** What has been read of one series. */
interface Heard {
  metric: string;
  label: string;
  lines: number;
  kind?: 'single' | 'average';
}

class Reader {
  readonly #emit: Emit;
  readonly #watchUnit: ReturnType<typeof unitWatcher>;
  readonly #heard = new Map<string, Heard>();
  /** Lines with their digits left out, each with the round figure that is held back, if any. */
  readonly #shapes = new Map<string, string>();
  /** The wordings that have given a measurement. The rest of a line may change with each frame. */
  readonly #measuring = new Set<string>();

  constructor(emit: Emit) {
    this.#emit = emit;
    this.#watchUnit = unitWatcher(emit, MAY_BE_SECONDS);
  }

  read(printed: string): void {
    // NFKC turns the full-width signs of a Chinese keyboard into plain ones.
    const whole = printed.normalize('NFKC');
    const line = whole.replace(TAGS, (tags) => (/fps|\dms/i.test(tags) ? tags : ''));
    const all = phrasesIn(line);
    const opening = line.slice(0, all[0]?.index);
    const stream = STREAM.exec(whole)?.[0].replaceAll(/[ _#[]/g, '');
    const source = [NODE.exec(whole)?.[1], stream?.toLowerCase()];
    const figures = all
      .filter((phrase) => !isEcho(phrase, line, opening) && !this.#isWholeRun(phrase))
      .toSorted((a, b) => Number(isAverage(a)) - Number(isAverage(b)))
      .map((phrase, place) => ({ phrase, amounts: this.#confirmed(phrase, `${place} ${line}`) }))
      .filter(({ amounts }) => amounts.length > 0)
      .map((figure) => ({ ...figure, ...this.#seriesOf(figure.phrase, source) }));
    // Amid steady reports, a line in new words may be the only one of its kind, and its series would fall silent.
    if (figures.some(({ heard }) => heard.lines === 1 && this.#isSteady(heard.metric))) return;
    for (const { phrase, amounts, series, heard } of figures) {
      for (const amount of amounts) this.#take({ ...phrase, amount }, series, heard);
    }
  }

  #isSteady(metric: string): boolean {
    return [...this.#heard.values()].some((one) => one.metric === metric && one.lines >= STEADY_LINES);
  }

  /** `Total time: 12 s` is not a frame's, unless such lines have been giving a frame's time. */
  #isWholeRun({ isVague, metric, label, amount, unit }: Phrase): boolean {
    if (!isVague || /^(?:[mun]s)$/.test(unitNamed(unit) ?? '')) return false;
    const isLong = quantityOf(metric, `${amount} ${unit}`) >= 1000;
    return isLong && ![...this.#heard.values()].some((one) => one.label === label);
  }

  /** A round figure is a setting until a second line of its shape comes. Gives the amounts that count by now. */
  #confirmed(phrase: Phrase, line: string): string[] {
    const shape = line.replaceAll(/(?<!^)\d+/g, '0').slice(0, 160);
    const wording = phrase.clause.replaceAll(/\d+/g, '0');
    const held = this.#shapes.get(shape);
    const isHeld = held === undefined && isRound(phrase) && !this.#measuring.has(wording);
    if (this.#shapes.size >= MOST_SHAPES) for (const seen of [this.#shapes, this.#measuring]) seen.clear();
    this.#shapes.set(shape, isHeld ? phrase.amount : '');
    if (isHeld) return [];
    this.#measuring.add(wording);
    return held && held !== phrase.amount ? [held, phrase.amount] : [phrase.amount];
  }

  /** Figures under a second label are kept apart, so that neither dilutes the other. */
  #seriesOf(
    { metric, label, clause }: Phrase,
    source: (string | undefined)[],
  ): { series: string; heard: Heard } {
    const stage = STAGE.exec(clause.replace(STREAM, '').toLowerCase().replace(label, ''))?.[0];
    const name = [...source, stage].filter(Boolean).join(' ');
    const first = this.#heard.get(subject(metric, name))?.label ?? label;
    const series = first === label ? name : `${name} ${label}`.trim();
    const heard = this.#heard.get(subject(metric, series)) ?? { metric, label, lines: 0 };
    if (this.#heard.size < MOST_SHAPES) this.#heard.set(subject(metric, series), heard);
    heard.lines++;
    return { series, heard };
  }

  #take(phrase: Phrase, series: string, heard: Heard): void {
    const { metric, clause, amount, unit } = phrase;
    const printed = `${amount} ${unit}`.trim();
    if (metric !== FPS && unit === '') this.#watchUnit(metric, amount, clause);
    const stat = STATISTICS.find(([, words]) => words.test(clause))?.[0];
    if (stat) return this.#emit(`${metric}.${stat}`, printed, series);
    const kind = isAverage(phrase) ? 'average' : 'single';
    // An average beside the figures themselves only repeats them.
    if (kind === 'average' && heard.kind === 'single') return;
    if (kind === 'average' && !heard.kind) this.#emit(Mark.running, 0, subject(metric, series));
    heard.kind = kind;
    this.#emit(metric, printed, series);
  }
}

export const plain: Format = {
  metrics: [FPS, 'latency', 'delay', 'preprocess', 'postprocess'],
  countsFrames: false,
  periodMs: 0,
  maxGapMs: PER_SECOND.maxGapMs,
  rateCovers: 'gap',
  start(emit) {
    const reader = new Reader(emit);
    return (line) => (NAMES_A_FIGURE.test(line) ? reader.read(line) : undefined);
  },
};
