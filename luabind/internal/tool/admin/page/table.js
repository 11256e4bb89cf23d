import { html, show } from "./dom.js";

/** @typedef {{key: string, title: string, text?: boolean, show?: (value: any, row: any) => any, bad?: (value: any) => boolean}} Column */

/** A table that a click on a heading sorts. update(rows) fills it, and clear() empties it.
 * @param {Column[]} columns @param {string} sort @param {(row: any) => string} keyOf @param {() => void} [sorted] */
export function sortableTable(columns, sort, keyOf, sorted) {
	const body = html("tbody"), lines = new Map(), order = { sort, ascending: false };
	let rows = [];
	const headings = columns.map((column) => html("th", { class: column.text ? "text" : undefined }, html("button", {
		onclick() {
			Object.assign(order, { sort: column.key, ascending: order.sort === column.key ? !order.ascending : !!column.text });
			update(rows);
			sorted?.();
		},
	}, column.title)));

	function update(latest) {
		const { sort, ascending } = order;
		rows = latest.toSorted((a, b) => ((a[sort] > b[sort]) - (a[sort] < b[sort])) * (ascending ? 1 : -1));
		columns.forEach((column, i) => (headings[i].ariaSort = column.key !== sort ? null : ascending ? "ascending" : "descending"));
		// Under the pointer or the focus, rows keep their places, and one that has gone is only dimmed.
		const held = body.matches(":hover, :focus-within"), keys = new Set(rows.map(keyOf));
		for (const [key, line] of lines) {
			if (line.classList.toggle("old", !keys.has(key)) && !held && lines.delete(key)) line.remove();
		}
		rows.forEach((row, i) => {
			if (!lines.has(keyOf(row))) lines.set(keyOf(row), body.appendChild(html("tr")));
			const line = lines.get(keyOf(row));
			show(line, columns.map(({ key, text, show = String, bad }) =>
				html("td", { class: text ? "text" : bad?.(row[key]) ? "bad" : undefined }, show(row[key], row))));
			if (!held && body.children[i] !== line) body.children[i].before(line);
		});
	}
	function clear() {
		lines.clear();
		body.replaceChildren();
	}
	return { element: html("table", {}, html("thead", {}, html("tr", {}, headings)), body), order, update, clear };
}
