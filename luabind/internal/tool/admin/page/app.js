import { profilePage } from "./flame.js";
import { overviewPage, read } from "./overview.js";
import { groupPage, servicePage } from "./service.js";

const PAGES = new Map([["group", groupPage], ["service", servicePage], ["profile", profilePage]]);
const REFRESH_MS = 1000;

const status = document.getElementById("status");
let page, latest;

/** @param {number} seconds */
const uptime = (seconds) => [[86400, "d"], [3600, "h"], [60, "min"], [0, "s"]]
	.filter(([least]) => seconds >= least).map(([least, unit]) => `${Math.floor(seconds / (least || 1))} ${unit}`)[0];

/** @param {() => Promise<any>} reading */
async function refresh(reading) {
	try {
		latest = await reading();
		await page.refresh(latest);
		status.className = "";
		status.textContent = `${location.host}, up ${uptime(latest.uptime)}`;
	} catch (error) {
		status.className = "bad";
		status.textContent = error instanceof TypeError ? "The node does not answer." : error.message;
	}
}

function navigate() {
	const [, kind, subject = ""] = location.hash.split("/");
	page = (PAGES.get(kind) ?? overviewPage)(decodeURIComponent(subject));
	document.querySelector("main").replaceChildren(...page.elements);
	if (latest) refresh(async () => latest);
}

addEventListener("hashchange", navigate);
navigate();
for (;;) {
	// A hidden tab asks for nothing, so that the node stops observing its messages.
	if (!document.hidden) await refresh(read);
	await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
}
