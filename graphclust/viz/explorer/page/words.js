// Numbers and dates as a reader wants them.

const WHOLE = new Intl.NumberFormat("en-US");
const DAY = 86_400_000; // milliseconds

export const count = (number) => WHOLE.format(number);

export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export const percent = (share) => `${Math.round(100 * share)}%`;

export function rounded(number, digits) {
  const isLarge = Number.isInteger(number) || Math.abs(number) >= 10 ** digits;
  return String(isLarge ? Math.round(number) : Number(number.toPrecision(digits)));
}

export function dateText(milliseconds) {
  const [day, time] = new Date(milliseconds).toISOString().split("T");
  return milliseconds % DAY === 0 ? day : `${day} ${time.slice(0, 8)}`;
}
