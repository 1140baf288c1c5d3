  const cell = (name) => {
    if (!Object.hasOwn(row, name)) throw new Error(`The case has no column ${name}. Give null for a blank.`);
    return row[name];
  };
  const readText = (value) => {
    if (value == null || Number.isNaN(value)) return "";
    if (value instanceof Date) return value.toJSON() ?? String(value);
    const isTiny = typeof value === "number" && value !== 0 && Math.abs(value) < 1e-4;
    return isTiny ? value.toExponential().replace(/e-(\d)$/, "e-0$1") : String(value);
  };
  const spaced = (text) => text.split(/[\p{White_Space}\x1c-\x1f]+/u).filter(Boolean).join(" ");
  // One spelling, whatever the case, the spaces or the idle zeros. Only the dotless i does not fold through its capital.
  const loose = (text) => {
    const fold = (run) => run.toLowerCase().toUpperCase().toLowerCase().replaceAll("\u03c2", "\u03c3");
    const folded = spaced(text.normalize("NFC").replace(/[^\u0131]+/g, fold));
    const numeral = folded.match(/^\+?(-?)0*(\d+)(?:\.(\d*?)0*)?$/);
    if (numeral) return `${numeral[1]}${numeral[2]}.${numeral[3] ?? ""}`;
    return folded === "true" ? "1." : folded === "false" ? "0." : folded;
  };
  const requireBlank = (text, column, expected) => {
    if (!text || PLACEHOLDERS.includes(text.toLowerCase())) return NaN;
    throw Object.assign(new Error(`Column ${column} holds ${text}, which is not ${expected}.`), { column, expected });
  };
  const readNumber = (value, column, codes) => {
    const text = spaced(readText(value));
    if (codes?.has(loose(text))) return codes.get(loose(text));
    if (typeof value === "boolean") return Number(value);
    if (NUMBER.test(text) && Math.abs(Number(text)) <= LARGEST_NUMBER) return Number(text);
    return requireBlank(text, column, "a number");
  };
  // Days since 1970. A time without a zone is in UTC.
  const readTime = (value, column) => {
    const text = spaced(readText(value));
    const date = text.slice(0, 10);
    const midnight = new Date(`${date}T00:00Z`);
    if (!TIME.test(text) || !midnight.toJSON()?.startsWith(date)) {
      return requireBlank(text, column, "a date such as 2024-03-31");
    }
    const [, hour = 0, minute = 0, second = 0, fraction = "", sign = "+", zoneHours = 0, zoneMinutes = 0] =
      text.match(/[T ](\d\d):(\d\d):?(\d\d)?\.?(\d+)? ?([-+])?(\d\d)?:?(\d\d)?/) ?? [];
    const offset = (sign === "-" ? -1 : 1) * (60 * zoneHours + Number(zoneMinutes));
    const seconds = midnight / 1000 + 3600 * hour + 60 * (minute - offset) + Number(second);
    return (seconds * 1e6 + Number(fraction.padEnd(6, "0").slice(0, 6))) / 86400e6;
  };
  const readLevel = (value, exact, spellings, unseen) => {
    const text = readText(value);
    return exact.get(text) ?? (spaced(text) ? (spellings.get(loose(text)) ?? unseen) : NaN);
  };
  const choose = (key, choices, otherwise) => (choices.find(([own]) => own === key) ?? [key, otherwise])[1];
  const bestNames = (merits, names, count) => {
    const order = [...merits.keys()].sort((one, other) => merits[other] - merits[one]);
    return order.slice(0, count).map((at) => (merits[at] > 0 ? names[at] : ""));
  };
