// The rows in view as a CSV file, with the column names of `miner rules` and `miner diff`.

const ACTIVE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;
const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/**
 * No spreadsheet takes the cell for a formula. One that splits lines at semicolons would start
 * a cell after any of them, whatever the quotes.
 */
function csvCell(value) {
  if (typeof value === "number") return Number.isFinite(value) ? value : "";
  if (typeof value === "boolean") return value;
  const text = Array.isArray(value)
    ? JSON.stringify(value).replace(/;(?=\W*[=+\-@])/g, escaped)
    : (value ?? "").replace(/(^|;)(?=[\s"]*[=+\-@])/g, "$1'");
  return text && `"${text.replace(ACTIVE, escaped).replaceAll('"', '""')}"`;
}

const sideFields = ({ left, right }) => ({
  antecedent: namesOf(left).join(", "),
  consequent: namesOf(right).join(", "),
  antecedent_tags: namesOf(left),
  consequent_tags: namesOf(right),
});

const figureFields = (figures, ending = "") => ({
  [`num_projs${ending}`]: figures?.both,
  [`support${ending}`]: figures?.support,
  [`confidence${ending}`]: figures?.confidence,
  [`added_value${ending}`]: figures?.addedValue,
});

function download(name, records) {
  const rows = [Object.keys(records[0]), ...records.map((record) => Object.values(record).map(csvCell))];
  // The byte order mark tells Excel that this is UTF-8.
  const file = new Blob(["\ufeff", rows.map((row) => `${row.join(",")}\r\n`).join("")], { type: "text/csv" });
  const href = URL.createObjectURL(file);
  element("a", { href, download: `${name}-run-${run.id}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
