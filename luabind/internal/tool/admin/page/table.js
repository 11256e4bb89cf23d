import { html, show } from "./dom.js";

/** @typedef {{key: string, title: string, text?: boolean, show?: (value: any, row: any) => any, bad?: (value: any) => boolean}} Column */

/** A table that a click on a heading sorts. update(rows) fills it.
 * @param {Column[]} columns @param {string} sortKey */
export function sortableTable(columns, sortKey) {
	const body = html("tbody");
	let rows = [], descending = true;
	const headings = columns.map((column) => html("th", { class: column.text ? "text" : undefined }, html("button", {
		onclick() {
			descending = sortKey === column.key ? !descending : !column.text;
			sortKey = column.key;
			update(rows);
		},
	}, column.title)));

	function update(latest) {
		rows = latest.toSorted((a, b) => ((a[sortKey] > b[sortKey]) - (a[sortKey] < b[sortKey])) * (descending ? -1 : 1));
		columns.forEach((column, i) => {
			if (column.key === sortKey) headings[i].setAttribute("aria-sort", descending ? "descending" : "ascending");
			else headings[i].removeAttribute("aria-sort");
		});
		show(body, rows.map((row) => html("tr", {}, columns.map(({ key, text, show = String, bad }) =>
			html("td", { class: text ? "text" : bad?.(row[key]) ? "bad" : undefined }, show(row[key], row))))));
	}
	return { element: html("table", {}, html("thead", {}, html("tr", {}, headings)), body), update };
}
