// Lines that plainly report a rate or a time, in words that the parser does not know.
import { type Format, FPS, Mark } from './format.ts';
import { quantityOf, withUnit } from './quantity.ts';
import type { Readings } from './readings.ts';

const VALUE = String.raw`(?<value>-?\d{1,20}(?:\.\d{1,20})?|-?(?:nan|inf)\b)`;
const THEN_VALUE = String.raw`(?:\(ms\)| ms| is)?["']?[ \t:=：[]{1,12}${VALUE}`;
const FIGURES: [metric: string, pattern: RegExp][] = [
  [FPS, new RegExp(`(?:(?<![a-z])fps|frame ?rate|帧率)${THEN_VALUE}`, 'i')],
  [FPS, new RegExp(String.raw`(?<![\w.])${VALUE} ?fps\b`, 'i')],
  ['latency', new RegExp(`(?:(?<![a-z])latency|infer(?:ence)?[ _]time|延迟)${THEN_VALUE}`, 'i')],
  ['delay', new RegExp(`(?<![a-z])delay${THEN_VALUE}`, 'i')],
];
const NAMES_ANY = /fps|frame ?rate|帧率|latency|infer|延迟|delay/i;
/** Words of a setting that is echoed, or of source text. */
export const SETTING =
  /(?<![a-z])(?:set(?:ting)?s?|config\w{0,8}|param\w{0,6}|target|request\w{0,3}|desired|expected|limit|budget|default|support\w{0,3}|open\w{0,3}|using|caps|output_fps|retry\w{0,3}|echo|printf?)(?![a-z])|\bat [\d.]{1,8} ?fps|--\w|设置|目标/i;
/** `[echo-2]` names a node, and says nothing of its line. */
export const TAGS = /^(?:\[[^\]]{0,256}\]:? ?){1,8}/;
/** A rate that goes into a node, or an average since the start, is not the rate now. */
const OTHER_RATE = /(?<![a-z])(?:input|in|sub|avg|average|mean|max|min)[ _](?:[a-z]{1,8} )?$|平均$/i;
/** A setting is a whole number, or a video standard's rate. */
const MEASURED = /^(?!23\.976?0*$|29\.970*$|59\.940*$).*\.\d*[1-9]/;
const MOST_SHAPES = 1000;

/**
 * A line counts if its figure looks measured, or from the third time that such a line comes. The judge minds it
 * only if the figure would break a bound, so chatter beside a healthy run changes nothing.
 */
export function noticeUnread({ leaves }: Format, readings: Readings): (line: string) => void {
  const shapes = new Map<string, { count: number; first: string }>();
  return (line) => {
    if (!NAMES_ANY.test(line) || leaves?.test(line) || SETTING.test(line.replace(TAGS, ''))) return;
    const noticed = new Set<string>();
    for (const [metric, pattern] of FIGURES) {
      const match = noticed.has(metric) ? null : pattern.exec(line);
      if (!match) continue;
      noticed.add(metric);
      if (metric === FPS && OTHER_RATE.test(line.slice(Math.max(0, match.index - 20), match.index))) continue;
      const number = match.groups?.value ?? '';
      const printed = withUnit(metric, number, line.slice(match.index + match[0].length));
      const shape = `${metric} ${line
        .slice(0, match.index)
        .replaceAll(/[\d.]+/g, '')
        .slice(-80)}`;
      const seen = shapes.get(shape) ?? { count: 0, first: line };
      if (shapes.size >= MOST_SHAPES) shapes.clear();
      shapes.set(shape, seen);
      if (++seen.count < 3 && !MEASURED.test(number) && printed === number) continue;
      const value = quantityOf(metric, printed);
      // Lines of one shape are one series, so that the judge can tell what they usually say.
      readings.mark(
        Mark.unread,
        { metric, series: '', text: seen.first },
        Number.isFinite(value) ? value : -1,
      );
    }
  };
}
