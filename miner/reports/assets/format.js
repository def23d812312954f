// Numbers, colours and other small helpers.

const wholes = new Intl.NumberFormat("en");
const whole = (n) => wholes.format(n);
const counted = (n, noun) => `${whole(n)} ${noun}${n === 1 ? "" : "s"}`;

/** One decimal, or two significant digits for a small share. */
function percent(share) {
  const value = share * 100;
  return `${value > 0 && value < 1 ? value.toPrecision(2) : value.toFixed(1)}%`;
}

/** `digits` decimals, or two significant digits if those would round a nonzero value to zero. */
function formatMeasure(value, digits) {
  const text = value.toFixed(digits);
  if (value === 0 || Number(text) !== 0) return text;
  return value.toFixed(1 - Math.floor(Math.log10(Math.abs(value))));
}

function signed(value, digits = 3) {
  // Subtracting floats that are equal as fractions can leave an error of about 1e-16.
  if (Math.abs(value) < 1e-12) return (0).toFixed(digits);
  return `${value < 0 ? "−" : "+"}${formatMeasure(Math.abs(value), digits)}`;
}

// Orange through grey to blue, which colour-blind readers can tell apart.
const RAMP = [[166, 54, 3], [240, 150, 70], [205, 208, 214], [84, 156, 214], [12, 56, 128]];

/** The colour of a position from -1 to 1. */
function rampColour(position) {
  const at = ((Math.max(-1, Math.min(1, position)) + 1) / 2) * (RAMP.length - 1);
  const below = Math.min(Math.floor(at), RAMP.length - 2);
  const mixed = RAMP[below].map((low, i) => low + (RAMP[below + 1][i] - low) * (at - below));
  return `rgb(${mixed.map(Math.round).join(",")})`;
}

function once(compute) {
  let result;
  return () => (result ??= [compute()])[0];
}
