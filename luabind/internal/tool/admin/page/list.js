import { errorList, reloadButtons } from "./controls.js";
import { card, format, html, request, serviceLink, show } from "./dom.js";
import { stateColumns } from "./overview.js";
import { sortableTable } from "./table.js";

const PAGE_SIZE = 50;

/** The services of one name, or those that a search finds.
 * @param {{name?: string, search?: string}} query */
export function listPage(query) {
	const outcome = html("pre", { id: "outcome", class: "card" }), errors = html("div", { id: "errors" }), range = html("span", { id: "range", class: "faint" });
	const table = sortableTable([
		{ key: "address", title: "Address", text: true, show: (address) => serviceLink(address) },
		{ key: "label", title: "Arguments and names", text: true },
		{ key: "messages", title: "Messages", show: format.count },
		{ key: "busy", title: "Time in handlers", show: format.seconds },
		...stateColumns,
	], "busy", (service) => service.address, () => turnTo(0));
	const previous = html("button", { id: "previous", onclick: () => turnTo(offset - PAGE_SIZE) }, "Previous");
	const next = html("button", { id: "next", onclick: () => turnTo(offset + PAGE_SIZE) }, "Next");
	let offset = 0, turns = 0;

	function turnTo(first) {
		offset = Math.max(first, 0);
		turns++;
		return refresh(true);
	}
	async function refresh(turned) {
		const turn = turns, found = await request("services", { ...query, ...table.order, offset, limit: PAGE_SIZE });
		if (turn !== turns) return;
		if (offset && !found.services.length) return turnTo(found.count - PAGE_SIZE);
		if (turned) table.clear();
		table.update(found.services);
		show(range, found.count ? `${offset + 1} to ${offset + found.services.length} of ${found.count}` : "No service matches.");
		previous.disabled = !offset;
		next.disabled = offset + PAGE_SIZE >= found.count;
		show(errors, errorList(found.errors, found.raised));
	}
	return {
		elements: [
			html("div", { class: "bar" }, html("h1", {}, query.name ?? `Search: ${query.search}`), query.name && reloadButtons(outcome, () => query.name)), outcome,
			card("Services", html("div", { class: "bar" }, previous, next, range), table.element), card("Recent errors", errors),
		],
		refresh: () => refresh(false),
	};
}
