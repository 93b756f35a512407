// Whether a text has what a reader typed, give or take how people type.

// Case, accents and apostrophes make no difference.
export const folded = (text) =>
  text
    .replace(/['‘’`´ʼ]/g, "")
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .trim();

const wordsIn = (text) => text.match(/[\p{L}\p{N}]+/gu) ?? [];

const OTHER_NUMBER = [
  [/ies$/, "y"],
  [/y$/, "ies"],
  [/ves$/, "f"],
  [/fe?$/, "ves"],
  [/(s|x|z|h|o)es$/, "$1"],
  [/s$/, ""],
];

// Shorter words, and codes, have too many neighbours.
const isPliable = (word) => /^\p{L}{4,}$/u.test(word);

const formsOf = (word) =>
  isPliable(word) ? [word, ...OTHER_NUMBER.map((rule) => word.replace(...rule))] : [word];

// A letter too many, too few or wrong, or two that have changed places.
function isOneSlipFrom(a, b) {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  const rest = (word, skipped) => word.slice(at + skipped);
  return (
    rest(a, 1) === rest(b, 1) ||
    rest(a, 1) === rest(b, 0) ||
    rest(a, 0) === rest(b, 1) ||
    (a[at] === b[at + 1] && a[at + 1] === b[at] && rest(a, 2) === rest(b, 2))
  );
}

// As "icecream" is of "ice cream".
const splitsOf = (word) =>
  isPliable(word)
    ? [...word].slice(2, -1).map((_, at) => `${word.slice(0, at + 2)} ${word.slice(at + 2)}`)
    : [];

// For each typed word, the spellings that stand for it. Slips count only if nothing else is found.
export function spellingsOf(query, texts) {
  const typed = folded(query);
  const words = wordsIn(typed).length ? wordsIn(typed) : [typed];
  const plain = words.map((word) => [...new Set(formsOf(word))]);
  if (texts.some((text) => hasEach(text, plain))) return plain;
  const known = [...new Set(texts.flatMap(wordsIn))];
  const slipsOf = (form) => (isPliable(form) ? known.filter((k) => isOneSlipFrom(form, k)) : []);
  return plain.map((forms) => [...forms, ...forms.flatMap(slipsOf), ...forms.flatMap(splitsOf)]);
}

export const hasAny = (text, forms) => forms.some((form) => text.includes(form));

export const hasEach = (text, spellings) => spellings.every((forms) => hasAny(text, forms));
