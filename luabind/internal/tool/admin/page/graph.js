import { faint, format, svg } from "./dom.js";

const MOST_EDGES = 24, MOST_NAMES = 16, WIDTH = 1100, BOX = 140, TALL = 26, LABEL = 56;

/** @typedef {{from: string, to: string, rate: number}} Edge @typedef {{x: number, y: number, width: number}} Box */

/** @param {Box} a @param {Box} b @param {number} height */
const overlap = (a, b, height = TALL - 4) => Math.abs(a.x - b.x) < (a.width + b.width) / 2 && Math.abs(a.y - b.y) < height;

/** Returns the points of an arc between two boxes, which bends aside to leave room for the way back.
 * @param {Box} a @param {Box} b */
function route(a, b) {
	return Array.from({ length: 100 }, (_, i) => {
		const part = i / 100, bend = part * (1 - part) * 0.3, turn = part * 2 * Math.PI;
		if (a === b) return { x: a.x + 22 * Math.sin(turn), y: a.y - 17 * (1 - Math.cos(turn)), width: 0 };
		return { x: a.x + (b.x - a.x) * part + (b.y - a.y) * bend, y: a.y + (b.y - a.y) * part - ((b.x - a.x) * bend) / 2, width: 0 };
	}).filter((point) => !overlap(point, a, TALL / 2) && !overlap(point, b, TALL / 2 + 2));
}

/** Draws who sends to whom. The names stand in a ring, and each rate where it covers nothing.
 * @param {Edge[]} all */
export function trafficGraph(all) {
	const active = all.filter((edge) => edge.rate > 0).sort((a, b) => b.rate - a.rate), edges = active.slice(0, MOST_EDGES);
	if (!edges.length) return faint("No message has been seen yet in the last seconds.");
	const names = () => [...new Set(edges.flatMap(({ from, to }) => [from, to]))].sort();
	while (names().length > MOST_NAMES) edges.pop();
	const radius = 16 * names().length;
	const boxes = new Map(names().map((name, i, { length }) => {
		const turn = (2 * Math.PI * i) / length;
		return [name, { x: WIDTH / 2 - (WIDTH / 2 - BOX) * Math.cos(turn), y: radius + 46 - radius * Math.sin(turn), width: BOX }];
	}));
	const taken = [...boxes.values()], lines = [], labels = [];
	for (const { from, to, rate } of edges) {
		const points = route(boxes.get(from), boxes.get(to)), text = `${format.count(rate)}/s`;
		const place = [0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8].map((part) => ({ ...points[Math.floor(part * points.length)], width: LABEL }))
			.find((label) => !taken.some((box) => overlap(label, box)));
		lines.push(svg("polyline", { class: "edge", points: points.map(({ x, y }) => `${x},${y}`).join(" "), "stroke-width": 1 + Math.log10(1 + rate) },
			svg("title", {}, `${from} to ${to}: ${text}`)));
		if (place && taken.push(place)) labels.push(svg("text", { class: "rate", x: place.x, y: place.y + 4 }, text));
	}
	const arrow = svg("marker", { id: "arrow", viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 10, markerHeight: 10, markerUnits: "userSpaceOnUse", orient: "auto" },
		svg("path", { class: "arrow", d: "M0,0 L8,4 L0,8 z" }));
	const nodes = [...boxes].map(([name, { x, y }]) => svg("a", { class: "node", href: `#/group/${encodeURIComponent(name)}` },
		svg("title", {}, name),
		svg("rect", { x: x - BOX / 2, y: y - TALL / 2, width: BOX, height: TALL, rx: TALL / 2 }),
		svg("text", { x, y: y + 4 }, name.length > 17 ? `${name.slice(0, 16)}…` : name)));
	return [
		svg("svg", { viewBox: `0 0 ${WIDTH} ${2 * radius + 66}`, id: "traffic" }, arrow, svg("g", {}, lines), svg("g", {}, labels), nodes),
		active.length > edges.length && faint(`The busiest ${edges.length} of ${active.length} routes.`),
	];
}
