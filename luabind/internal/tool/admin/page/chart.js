import { svg } from "./dom.js";

export const POINTS = 60;
const WIDTH = 600, HEIGHT = 150, LEFT = 52, TOP = 22, BOTTOM = 18;

/** @param {number} value */
function roundUp(value) {
	const unit = 10 ** Math.floor(Math.log10(value));
	return unit * [1, 2, 4, 6, 8, 10].find((factor) => factor * unit >= value);
}

/** Draws the last minute of one or two series.
 * @param {{name: string, values: number[]}[]} series @param {(value: number) => string} format */
export function lineChart(series, format) {
	const ceiling = roundUp(Math.max(...series.flatMap((one) => one.values), 0) || 1);
	const y = (value) => TOP + (HEIGHT - TOP - BOTTOM) * (1 - value / ceiling);
	const x = (age) => WIDTH - 2 - (age * (WIDTH - LEFT - 2)) / (POINTS - 1);
	return svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": series.map((one) => one.name).join(", ") },
		[0, ceiling / 2, ceiling].flatMap((level) => [
			svg("line", { class: "grid", x1: LEFT, x2: WIDTH, y1: y(level), y2: y(level) }),
			svg("text", { x: LEFT - 6, y: y(level) + 4, "text-anchor": "end" }, level ? format(level) : "0"),
		]),
		svg("text", { x: LEFT, y: HEIGHT - 3 }, "a minute ago"),
		svg("text", { x: WIDTH, y: HEIGHT - 3, "text-anchor": "end" }, "now"),
		series.flatMap(({ name, values }, i) => [
			svg("polyline", { class: i ? "series second" : "series", points: values.map((value, at) => `${x(values.length - 1 - at)},${y(value)}`).join(" ") }),
			svg("text", { class: i ? "second" : "first", x: LEFT + 150 * i, y: 10 }, `${name}: ${format(values.at(-1) ?? 0)}`),
		]));
}
