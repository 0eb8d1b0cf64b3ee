// Arrays on their way between Python and the page.

const TYPES = {
  int8: Int8Array,
  uint8: Uint8Array,
  int16: Int16Array,
  int32: Int32Array,
  float32: Float32Array,
  float64: Float64Array,
};

function bytesOf(base64) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(base64);
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let place = 0; place < text.length; place++) bytes[place] = text.charCodeAt(place);
  return bytes;
}

/** Return a copy in which each `{dtype, bytes}` is a typed array. */
function decoded(value) {
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return typeof value[0] === "object" ? value.map(decoded) : value;
  if (value.dtype) return new TYPES[value.dtype](bytesOf(value.bytes).buffer);
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, decoded(part)]));
}

export const parsed = (json) => decoded(JSON.parse(json));

/** Turn a 0 or 1 for each row into Base64, eight rows to a byte. */
export function packed(mask) {
  const bytes = new Uint8Array(Math.ceil(mask.length / 8));
  for (let row = 0; row < mask.length; row++) bytes[row >> 3] |= mask[row] << (row & 7);
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

export function unpacked(text, length) {
  const bytes = bytesOf(text);
  return maskOf(length, (row) => (bytes[row >> 3] >> (row & 7)) & 1);
}

export function maskOf(length, holds) {
  const mask = new Uint8Array(length);
  for (let row = 0; row < length; row++) mask[row] = holds(row) ? 1 : 0;
  return mask;
}

export function marked(mask) {
  const rows = new Int32Array(mask.length);
  let size = 0;
  for (let row = 0; row < mask.length; row++) if (mask[row]) rows[size++] = row;
  return rows.slice(0, size);
}

export function everyRow({ x }) {
  const rows = new Int32Array(x.length);
  for (let row = 0; row < rows.length; row++) rows[row] = row;
  return rows;
}

/** Wrap a function of one object, so that it runs once for each. */
export function remembered(compute) {
  const known = new WeakMap();
  return (key, ...rest) => {
    if (!known.has(key)) known.set(key, compute(key, ...rest));
    return known.get(key);
  };
}
