// What a query means: words, "phrases", parts* of words, -exclusions and column:value.

const TERM = /(-)?(?:([^\s:"]+):(?=\S))?(?:"([^"]*)"?|(\S+))/g;
// In these scripts no space ends a word, so a match may start and stop anywhere.
const UNSPACED = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar"];
const LETTER = `(?![${UNSPACED.map((name) => `\\p{scx=${name}}`).join("")}])[\\p{L}\\p{N}\\p{M}]`;
const STARTS_WITH_LETTER = new RegExp(`^${LETTER}`, "u");
const ENDS_WITH_LETTER = new RegExp(`${LETTER}$`, "u");

const ACCENTED = {};
for (const [first, last] of [
  [0xc0, 0x24f],
  [0x386, 0x3ce],
  [0x1e00, 0x1eff],
]) {
  for (let code = first; code <= last; code++) {
    const letter = String.fromCharCode(code);
    const [base, accent] = letter.normalize("NFD");
    if (accent) ACCENTED[base.toLowerCase()] = (ACCENTED[base.toLowerCase()] ?? "") + letter;
  }
}

/** A plain letter also matches its accented forms, while an accented one matches only itself. */
function patternOf(piece) {
  if (/\s/.test(piece)) return "[^\\p{L}\\p{N}]+";
  if (/['’]/.test(piece)) return "['’]";
  if (piece === "ss" || piece === "ß") return `(?:${patternOf("s").repeat(2)}|ß)`;
  if (piece in ACCENTED) return `[${piece}${ACCENTED[piece]}][\\u0300-\\u036f]*`;
  const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const parts = piece.normalize("NFD");
  return parts === piece ? literal(piece) : `(?:${literal(piece)}|${literal(parts)})`;
}

class Term {
  constructor(text, { column, isExcluded, isLoose }) {
    const core = text.replace(/^\*+|\*+$/g, "").normalize("NFC") || text;
    const pieces = core
      .replaceAll("İ", "i")
      .toLowerCase()
      .match(/\s+|ss|./gsu);
    this.pattern = new RegExp(pieces.map(patternOf).join(""), "giu");
    this.startsWord = !isLoose && !text.startsWith("*") && STARTS_WITH_LETTER.test(core);
    this.endsWord = !isLoose && !text.endsWith("*") && ENDS_WITH_LETTER.test(core);
    Object.assign(this, { column, isExcluded });
  }

  /** Return the start and end of the first match at or after `from`, or null. */
  find(text, from = 0) {
    const { pattern } = this;
    pattern.lastIndex = from;
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const [start, end] = [match.index, pattern.lastIndex];
      const before = text.slice(Math.max(0, start - 2), start);
      const isCutOff =
        (this.startsWord && ENDS_WITH_LETTER.test(before)) ||
        (this.endsWord && STARTS_WITH_LETTER.test(text.slice(end, end + 2)));
      if (!isCutOff) return [start, end];
      pattern.lastIndex = start + (text.codePointAt(start) > 0xffff ? 2 : 1);
    }
    return null;
  }
}

/** Split a query into terms. Loose ones match inside longer words too. */
export function termsOf(query, columns, isLoose) {
  const terms = [];
  for (const [, minus, prefix, phrase, word] of query.replace(/[“”„]/g, '"').matchAll(TERM)) {
    const isNamed = ({ name }) => name.toLowerCase().replaceAll(" ", "_") === prefix?.toLowerCase();
    const column = columns.find(isNamed);
    const text = (prefix && !column ? `${prefix}:` : "") + (phrase ?? word).trim();
    const isExcluded = Boolean(minus);
    if (text) terms.push(new Term(text, { column, isExcluded, isLoose: isLoose && !isExcluded }));
  }
  return terms;
}

/** List where the terms occur in a text, in order and without overlaps. */
export function spansOf(text, terms) {
  const spans = [];
  for (const term of terms.filter(({ isExcluded }) => !isExcluded)) {
    for (let span = term.find(text); span; span = term.find(text, span[1])) spans.push(span);
  }
  const joined = [];
  for (const span of spans.sort((a, b) => a[0] - b[0])) {
    const last = joined.at(-1);
    if (last && span[0] <= last[1]) last[1] = Math.max(last[1], span[1]);
    else joined.push(span);
  }
  return joined;
}
