/** The list of findings. They are radio buttons, so the arrow keys move through them. */

import { byId, count, element, fill, number } from "./dom.js";

/**
 * Shows the findings, and chooses the first.
 * @param {import("./types.js").Report} report
 * @param {(finding: import("./types.js").Finding) => void} choose
 */
export function showFindings({ findings, omitted_findings }, choose) {
  const rows = findings.map((finding, index) => {
    const { severity, code, message, structure, offset, path } = finding;
    const radio = element("input", "unseen");
    Object.assign(radio, { type: "radio", name: "finding", checked: index === 0 });
    radio.addEventListener("click", () => choose(finding));
    const place = `${structure} at byte ${number(offset)}`;
    return element(
      "label",
      `finding ${severity}`,
      radio,
      element("span", "badge", severity),
      element("code", "", code),
      element("span", "line", message),
      element("span", "line note", place, path === null ? "" : `, in ${path}`),
    );
  });
  const counts = ["error", "refusal", "unsupported", "warning"].flatMap((severity) => {
    const found = findings.filter((finding) => finding.severity === severity).length;
    if (found === 0) return [];
    return severity === "unsupported" ? `${number(found)} unsupported` : count(found, severity);
  });
  if (omitted_findings > 0) counts.push(`${number(omitted_findings)} more not shown`);
  fill(byId("findings-count"), counts.join(", "));
  fill(byId("findings"), ...(rows.length ? rows : [element("p", "muted", "None.")]));
  byId("findings").scrollTop = 0;
  if (findings.length > 0) choose(findings[0]);
}
