/** Whether the whole text fits a pattern in which only `*` and `?` are special. No pattern makes it slow. */
export function fitsWildcards(pattern: string, text: string): boolean {
  const [wanted, given] = [Array.from(pattern), Array.from(text)];
  let [at, star, resume] = [0, -1, 0];
  for (let index = 0; index < given.length;) {
    if (wanted[at] === '*') [star, resume] = [at++, index];
    else if (wanted[at] === '?' || wanted[at] === given[index]) [at, index] = [at + 1, index + 1];
    else if (star < 0) return false;
    else [at, index] = [star + 1, ++resume];
  }
  return wanted.slice(at).every((letter) => letter === '*');
}
