/** The list of findings. The arrow keys move through them, and Enter chooses one again. */

import { byId, count, element, fill, number } from "./dom.js";

/**
 * @param {import("./h5wire/index.js").Report} report
 * @param {boolean} choosesFirst
 * @param {(finding: import("./h5wire/index.js").Finding) => void} onChoose
 */
export function showFindings({ findings, omitted_findings }, choosesFirst, onChoose) {
  const rows = findings.map((finding, index) => {
    const { severity, code, message, structure, offset, path } = finding;
    const place = `${structure} at byte ${number(offset)}`;
    const row = element(
      "button",
      `finding ${severity}`,
      element("span", "badge", severity),
      element("code", "", code),
      element("span", "line", message),
      element("span", "line note", place, path === null ? "" : `, in ${path}`),
    );
    row.tabIndex = index === 0 ? 0 : -1;
    row.onclick = () => {
      for (const other of rows) {
        Object.assign(other, { ariaCurrent: other === row, tabIndex: other === row ? 0 : -1 });
      }
      onChoose(finding);
    };
    row.onkeydown = (event) => {
      const moves = { ArrowUp: index - 1, ArrowDown: index + 1, Home: 0, End: rows.length - 1 };
      if (!Object.hasOwn(moves, event.key)) return;
      event.preventDefault();
      const next = rows[Reflect.get(moves, event.key)] ?? row;
      next.focus();
      next.click();
    };
    return row;
  });
  const counts = ["error", "refusal", "unsupported", "warning"].flatMap((severity) => {
    const found = findings.filter((finding) => finding.severity === severity).length;
    if (found === 0) return [];
    return severity === "unsupported" ? `${number(found)} unsupported` : count(found, severity);
  });
  if (omitted_findings > 0) counts.push(`${number(omitted_findings)} more not shown`);
  fill(byId("findings-count"), counts.join(", ") || "none");
  fill(byId("findings"), ...rows);
  byId("findings").scrollTop = 0;
  if (choosesFirst) rows[0]?.click();
}
