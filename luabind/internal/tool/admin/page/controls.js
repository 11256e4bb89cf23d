import { faint, html, request, serviceLink } from "./dom.js";

/** A button that sends a command, and shows the answer in outcome.
 * @param {string} label @param {Element} outcome @param {string} path @param {() => Record<string, any>} query @param {() => string} [question] */
export function action(label, outcome, path, query, question) {
	return html("button", {
		id: label.toLowerCase().replace(" ", "-"),
		async onclick({ target }) {
			if (question && !confirm(question())) return;
			target.disabled = true;
			const answer = await request(path, query(), "POST").catch((error) => ({ text: error.message, failed: true }));
			outcome.classList.toggle("bad", !!answer.failed);
			outcome.textContent = answer.text || "Done.";
			target.disabled = false;
		},
	}, label);
}

/** @param {Element} outcome @param {() => string} name */
export const reloadButtons = (outcome, name) => [
	action("Dry run", outcome, "reload", () => ({ name: name(), modules: true, dry_run: true })),
	action("Reload", outcome, "reload", () => ({ name: name(), modules: true })),
];

/** @param {{time: string, address: string, label: string, text: string}[]} errors @param {number} total */
export const errorList = (errors, total) => [
	...errors.flatMap(({ time, address, label, text }) =>
		[html("div", {}, faint(`${new Date(time).toLocaleString()} in `), serviceLink(address, `${address} ${label}`)), html("pre", {}, text)]),
	total > errors.length ? faint(`${errors.length} of ${total} are shown. The log has the others.`) : !errors.length && faint("None."),
];
