import { svg } from "./dom.js";

const SECONDS = 60, WIDTH = 500, HEIGHT = 130, LEFT = 52, TOP = 22, BOTTOM = 18;

/** @param {number} value */
function roundUp(value) {
	const unit = 10 ** Math.floor(Math.log10(value));
	return unit * [1, 2, 4, 6, 8, 10].find((factor) => factor * unit >= value);
}

/** Draws the last minute of one or two series.
 * @param {{uptime: number}[]} points @param {Record<string, string>} titles by a point's key @param {(value: number) => string} format */
export function lineChart(points, titles, format) {
	const series = Object.entries(titles), last = points.at(-1), recent = points.filter((point) => last.uptime - point.uptime <= SECONDS);
	const ceiling = roundUp(Math.max(...series.flatMap(([key]) => recent.map((point) => point[key])), 0) || 1);
	const y = (value) => TOP + (HEIGHT - TOP - BOTTOM) * (1 - value / ceiling);
	const x = (uptime) => WIDTH - 2 - ((last.uptime - uptime) * (WIDTH - LEFT - 2)) / SECONDS;
	return svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": Object.values(titles).join(", ") },
		[0, ceiling / 2, ceiling].flatMap((level) => [
			svg("line", { class: "grid", x1: LEFT, x2: WIDTH, y1: y(level), y2: y(level) }),
			svg("text", { x: LEFT - 6, y: y(level) + 4, "text-anchor": "end" }, level ? format(level) : "0"),
		]),
		svg("text", { x: LEFT, y: HEIGHT - 3 }, "a minute ago"),
		svg("text", { x: WIDTH, y: HEIGHT - 3, "text-anchor": "end" }, "now"),
		series.flatMap(([key, name], i) => [
			svg("polyline", { class: i ? "series second" : "series", points: recent.map((point) => `${x(point.uptime)},${y(point[key])}`).join(" ") }),
			svg("text", { class: i ? "second" : "first", x: LEFT + 150 * i, y: 10 }, `${name}: ${format(last?.[key] ?? 0)}`),
		]));
}
