// Finds the rates and times in a line of a program's own words, English or Chinese.
import { FPS } from './format.ts';
import { scaleBetween } from './units.ts';

export interface Phrase {
  metric: string;
  /** The words that name it, in lower case. */
  label: string;
  /** Whether they name any time at all, as `took` does, and not a frame's. */
  isVague: boolean;
  amount: string;
  /** Empty where none is printed. */
  unit: string;
  /** The words from the figure or comma before it up to its number, and the word after it. */
  clause: string;
  index: number;
}

const TIME = String.raw`(?:[ _-]?(?:time|took|cost|speed|latency|duration|时间|耗时|用时|延迟))`;
const LABELS: [kind: string, words: string][] = [
  [FPS, String.raw`fps|frame[ _-]?rate|frames? per second|throughput|rate|帧率|帧速率?|每秒帧数`],
  ['preprocess', String.raw`(?:pre[ _-]?proc(?:ess(?:ing)?)?|预处理|前处理)${TIME}{0,2}`],
  ['postprocess', String.raw`(?:post[ _-]?proc(?:ess(?:ing)?)?|后处理)${TIME}{0,2}`],
  ['delay', 'delay'],
  [
    'latency',
    String.raw`latency|延迟|延时|时延|(?:infer(?:ence)?|推理)${TIME}{0,2}|(?:forward|predict(?:ion)?|detect(?:ion)?|process(?:ing)?|frame|invoke|检测|处理|识别|单帧|每帧)${TIME}{1,2}`,
  ],
  [
    'vague',
    String.raw`time(?:[ _](?:cost|used|taken))?|took|takes|costs?|spent|elapsed(?:[ _]time)?|run use|total|e2e|forward|predict|detect|耗时|用时|时间`,
  ],
];
const NUMBER = String.raw`-?\d{1,20}(?:[.,]\d{1,20}(?![.:]\d))?(?:e[-+]?\d{1,3})?|-?(?:nan|inf)(?![a-z]{3})`;
const TIME_UNIT = String.raw`[mnuµμ]?s|[mu]?secs?|(?:milli|micro)?seconds?|[毫微纳]?秒`;
const RATE_UNIT = String.raw`fps(?:\/s)?|hz|frames?(?:\/| per )s(?:ec(?:ond)?)?|帧\/秒|帧每秒|帧\/s`;
const STATISTIC = String.raw`(?:[ _(]{1,2}(?:avg|average|mean|max|min|p\d\d)\)?)?`;
const PHRASE = new RegExp(
  [
    // `infer time (ms): 12.5`
    String.raw`(?<![a-z])(?:${LABELS.map(([, words]) => `(${words})`).join('|')})${STATISTIC}(?:[ _([]{1,2}(?:in )?(?<early>${TIME_UNIT}|fps)[)\]]?)?` +
      String.raw`(?: (?:is|was|of|in|per frame|per image))?["']?[ \t:=为是约[]{0,12}(?<amount>${NUMBER})(?![\dx:/]|\.\d)(?: ?(?<unit>${RATE_UNIT}|${TIME_UNIT})(?![a-z]| ?[:=]))?`,
    // `29.8 fps`, `12.5 ms/frame`, `8.1ms inference`
    String.raw`(?<![a-z\d.,])(?<bare>${NUMBER}) ?(?:(?<rate>(?!hz)(?:${RATE_UNIT}))|(?<time>${TIME_UNIT})(?: ?\/ ?| per | )(?<of>frame|image|帧|inference|latency|pre-?process|post-?process))(?![a-z]| ?[:=]|(?<=fps) \d)`,
  ].join('|'),
  'gi',
);
const RATE = new RegExp(`^(?:${RATE_UNIT})$`, 'i');
/** What follows a number that is neither a rate nor a time. */
const OTHER_UNIT = /^ ?(?:%|[kmg]i?(?:b|bps|bits?|hz)\b|frames?\b|帧|个|次)/i;
const NEEDS_UNIT = /^(?:rate|throughput)$/;

/** Whether a line is worth the search. */
export const NAMES_A_FIGURE =
  /fps|frame|rate|throughput|latency|delay|infer|proc|time|\d ?[mnuµμ]?s|帧|时|迟|秒|推理|处理/i;

export function phrasesIn(line: string): Phrase[] {
  const phrases: Phrase[] = [];
  let from = 0;
  for (const match of line.matchAll(PHRASE)) {
    const { early, amount, bare, rate, time, of = '', ...groups } = match.groups ?? {};
    const which = LABELS.findIndex((_, index) => match[index + 1] !== undefined);
    const stage = /^p/i.test(of) ? of.toLowerCase().replace('-', '') : 'latency';
    const kind = LABELS[which]?.[0] ?? (rate ? FPS : stage);
    const label = (match[which + 1 || -1] ?? (of || FPS)).toLowerCase();
    const unit = groups.unit ?? early ?? rate ?? time ?? '';
    const end = match.index + match[0].length;
    const before = line.slice(Math.max(from, match.index - 60), match.index).replace(/^.*[,;|]/, '');
    const after = /^ ?\(?[a-z]{3,12}(?:\)|$|(?=[,.;]))/i.exec(line.slice(end, end + 16))?.[0] ?? '';
    from = end;
    const isRate = RATE.test(unit);
    const isVague = kind === 'vague';
    if (unit === '' && (isVague || NEEDS_UNIT.test(label) || OTHER_UNIT.test(line.slice(end, end + 8))))
      continue;
    if (kind === FPS && unit !== '' && !isRate) continue;
    // `sample rate: 16000 Hz` is no frame rate.
    if (
      label === 'rate' &&
      /hz/i.test(unit) &&
      !/(?:^|[\]:]|loop|pub\w*|current|avg|average)[ _]*$/i.test(before)
    )
      continue;
    phrases.push({
      metric: isRate ? FPS : isVague ? 'latency' : kind,
      label: isRate && kind !== FPS ? FPS : label,
      isVague: isVague && !isRate,
      amount: amount ?? bare ?? '',
      unit: isRate || scaleBetween(unit, 'ms') === undefined ? '' : unit,
      clause: before + match[0] + after,
      index: match.index,
    });
  }
  return phrases;
}
