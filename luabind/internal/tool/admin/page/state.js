import { action } from "./controls.js";
import { card, faint, html, request } from "./dom.js";

/** Lists what lies at a path of a service's state. A branch is read each time that it is opened.
 * @param {Element} into @param {string} service @param {string[]} path */
async function list(into, service, path, offset = 0) {
	const query = [["service", service], ["offset", offset], ...path.map((step) => ["path", step])];
	const level = await request("state", query, "POST").catch((error) => ({ error }));
	if (!offset) into.replaceChildren();
	if (level.error || !level.total) return into.append(level.error ? html("div", { class: "bad" }, level.error.message) : faint("Empty."));
	for (const { name, value, expandable } of level.children) {
		const line = [html("b", {}, name), ` = ${value}`], branch = html("div");
		into.append(!expandable ? html("div", {}, line) :
			html("details", { ontoggle: ({ target }) => target.open && list(branch, service, [...path, name]) }, html("summary", {}, line), branch));
	}
	const shown = offset + level.children.length;
	if (shown >= level.total) return;
	into.append(html("button", {
		onclick({ target }) {
			target.remove();
			list(into, service, path, shown);
		},
	}, `${level.total - shown} more`));
}

/** The cards that run code in a service and read its state. The node logs each use, so neither refreshes itself.
 * @param {() => string} address */
export function debugCards(address) {
	const values = html("pre", { id: "values" }), tree = html("div", { id: "state" });
	const run = action("Run", values, "eval", () => ({ service: address(), code: input.value }));
	const input = html("textarea", {
		id: "eval", rows: 3, spellcheck: false, "aria-label": "Lua code", placeholder: "An expression or statements. Ctrl+Enter runs them.",
		onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run.click(),
	});
	return [card("Eval", input, run, values), card("State", html("button", { id: "read", onclick: () => list(tree, address(), []) }, "Read"), tree)];
}
