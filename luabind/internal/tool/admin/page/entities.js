import { card, format, groupLink } from "./dom.js";
import { sortableTable } from "./table.js";

const trouble = { show: format.count, bad: (count) => count > 0 };

/** The overview's card of kinds, which a node without entities does not show. */
export function entitiesCard() {
	const table = sortableTable([
		{ key: "kind", title: "Kind", text: true, show: groupLink },
		{ key: "running", title: "Running", show: format.count },
		{ key: "shards", title: "Shards", show: String },
		{ key: "waiting", title: "Waiting for an owner", ...trouble },
		{ key: "starts", title: "Starts", show: format.count },
		{ key: "failedStarts", title: "Failed starts", ...trouble },
		{ key: "saves", title: "Saves", show: format.count },
		{ key: "failedSaves", title: "Failed saves", ...trouble },
		{ key: "conflicts", title: "Conflicts", ...trouble },
	], "running", (row) => row.kind);
	const element = card("Entities", table.element);
	element.id = "entities";
	element.hidden = true;
	return {
		element,
		/** @param {object[]} kinds */
		update(kinds) {
			element.hidden = kinds.length === 0;
			table.update(kinds);
		},
	};
}
