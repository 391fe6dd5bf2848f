// The page's entry point: it loads the report, adds the navigation, and shows the view that the address names.
import { loadReport } from "report/data.js";
import { listenForKeys, showShortcuts } from "report/keys.js";
import { startNavigation } from "report/navigation.js";
import { themeButton } from "report/theme.js";
import { h } from "report/ui/dom.js";
import { notices } from "report/views/frame.js";
import { availableViews } from "report/views/index.js";

const tools = h("div.row", h("button.quiet.wide-only", { onclick: showShortcuts }, "Shortcuts"), themeButton());
document.getElementById("top").append(tools);

try {
  const report = await loadReport();
  document.querySelector(".colophon").before(...notices(report.left_out));
  const tabs = startNavigation(availableViews(report));
  tools.before(h("nav", { "aria-label": "Views" }, tabs));
  listenForKeys(tabs);
} catch (error) {
  const message = `Only the summary can be shown: ${error.message}. The rest is in results.json.`;
  document.getElementById("summary").prepend(h("p.notice", { role: "alert" }, message));
  throw error;
}
