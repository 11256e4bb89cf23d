import { faint, format, svg } from "./dom.js";

const MOST_EDGES = 24, WIDTH = 1200, BOX = 130, ROW = 52;

/** @typedef {{from: string, to: string, rate: number}} Edge */

/** Puts each name one column to the right of its nearest sender.
 * @param {Edge[]} edges @returns {string[][]} */
function columnsOf(edges) {
	const left = new Set(edges.flatMap(({ from, to }) => [from, to]).sort());
	const sends = (from, to) => from !== to && edges.some((edge) => edge.from === from && edge.to === to);
	const columns = [];
	let column = [...left].filter((name) => ![...left].some((other) => sends(other, name)));
	while (left.size) {
		if (!column.length) column = [[...left][0]];
		column.forEach((name) => left.delete(name));
		columns.push(column);
		column = [...left].filter((name) => columns.at(-1).some((sender) => sends(sender, name)));
	}
	return columns;
}

/** @param {{x: number, y: number}} a @param {{x: number, y: number}} b */
function route(a, b) {
	if (a === b) return { path: `M${a.x - 14},${a.y - 13} c-8,-20 36,-20 28,-2`, x: a.x + 44, y: a.y - 18 };
	const side = Math.sign(b.x - a.x);
	if (!side) return { path: `M${a.x + BOX / 2},${a.y} C${a.x + BOX},${a.y} ${b.x + BOX},${b.y} ${b.x + BOX / 2 + 2},${b.y}`, x: a.x + BOX + 10, y: (a.y + b.y) / 2 };
	const start = a.x + (side * BOX) / 2, end = b.x - side * (BOX / 2 + 2), middle = (start + end) / 2, shift = side < 0 ? 8 : 0;
	return { path: `M${start},${a.y + shift} C${middle},${a.y + shift} ${middle},${b.y + shift} ${end},${b.y + shift}`, x: middle, y: (a.y + b.y) / 2 + (side < 0 ? 24 : -7) };
}

/** Draws who sends to whom, with the busiest edges.
 * @param {Edge[]} all */
export function trafficGraph(all) {
	const edges = all.filter((edge) => edge.rate > 0).sort((a, b) => b.rate - a.rate).slice(0, MOST_EDGES);
	if (!edges.length) return faint("No service has sent a message in the last seconds.");
	const columns = columnsOf(edges), height = ROW * Math.max(...columns.map((column) => column.length)) + 20;
	const places = new Map(columns.flatMap((column, i) => column.map((name, j) =>
		[name, { x: (WIDTH * (i + 0.5)) / columns.length, y: 14 + ((height - 14) * (j + 0.5)) / column.length }])));
	const arrow = svg("marker", { id: "arrow", viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 9, markerHeight: 9, markerUnits: "userSpaceOnUse", orient: "auto" },
		svg("path", { class: "arrow", d: "M0,0 L8,4 L0,8 z" }));
	return svg("svg", { viewBox: `0 0 ${WIDTH} ${height}`, id: "traffic" }, arrow,
		edges.flatMap(({ from, to, rate }) => {
			const { path, x, y } = route(places.get(from), places.get(to));
			return [
				svg("path", { class: "edge", d: path, "stroke-width": 1 + Math.log10(1 + rate), "marker-end": "url(#arrow)" }),
				svg("text", { x, y, "text-anchor": "middle" }, `${format.count(rate)}/s`),
			];
		}),
		[...places].map(([name, { x, y }]) => svg("a", { class: "node", href: `#/group/${encodeURIComponent(name)}` },
			svg("title", {}, name),
			svg("rect", { x: x - BOX / 2, y: y - 13, width: BOX, height: 26, rx: 13 }),
			svg("text", { x, y: y + 4, "text-anchor": "middle" }, name.length > 17 ? `${name.slice(0, 16)}…` : name))));
}
