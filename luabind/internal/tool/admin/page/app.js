import { format } from "./dom.js";
import { profilePage } from "./flame.js";
import { listPage } from "./list.js";
import { overviewPage, read } from "./overview.js";
import { servicePage } from "./service.js";

const REFRESH_MS = 1000, PATIENCE_MS = 4000, SILENT = "The node does not answer. These figures are old.";

// There is one profile page, so that its recording outlasts a visit to another.
const profile = profilePage();
const PAGES = new Map([
	["group", (name) => listPage({ name })], ["find", (search) => listPage({ search })], ["service", servicePage], ["profile", () => profile],
]);

const status = document.getElementById("status"), search = document.querySelector("header input");
let page, latest;

/** @param {string} text @param {boolean} warning */
function tell(text, warning) {
	status.textContent = text;
	document.body.classList.toggle("warned", warning);
}

async function refresh() {
	const overdue = setTimeout(tell, PATIENCE_MS, SILENT, true);
	try {
		latest = await read();
		await page.refresh(latest);
		tell(latest.stopping ? "The node is stopping." : `${location.host}, up ${format.age(latest.uptime)}`, latest.stopping);
	} catch (error) {
		tell(error.refused ? error.message : SILENT, true);
	}
	clearTimeout(overdue);
}

function navigate() {
	const [, kind, subject = ""] = location.hash.split("/");
	// Unlike decodeURIComponent, this takes a stray % as it is.
	const decoded = new URLSearchParams(`=${subject.replace(/[+&]/g, encodeURIComponent)}`).get("");
	page = (PAGES.get(kind) ?? overviewPage)(decoded);
	search.value = kind === "find" ? decoded : "";
	document.querySelector("main").replaceChildren(...page.elements);
	if (latest) page.refresh(latest)?.catch(() => {}); // the next reading tells of a failure
}

search.addEventListener("keydown", ({ key }) => key === "Enter" && (location.hash = `#/find/${encodeURIComponent(search.value)}`));
addEventListener("hashchange", navigate);
navigate();
for (;;) {
	// A hidden tab asks for nothing, so that the node stops tracing its messages.
	if (!document.hidden) await refresh();
	await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
}
