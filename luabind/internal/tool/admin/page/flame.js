import { card, faint, format, groupLink, html, request, show, svg } from "./dom.js";
import { sortableTable } from "./table.js";

const WIDTH = 1200, ROW = 22, LETTER = 6.6;

/** @typedef {{name: string, place: string, samples: number, children?: Flame[]}} Flame */

/** @param {string} name */
const colourOf = (name) => `hsl(${[...name].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 44, 7) + 8} 92% 70%)`;

/** Callers are on top. A click zooms in, and one on the top box zooms out.
 * @param {Element} into @param {Flame} whole @param {Flame} focus */
function draw(into, whole, focus = whole) {
	const boxes = [];
	let deepest = 0;
	(function place(flame, x, depth) {
		const width = (WIDTH * flame.samples) / focus.samples, label = `${flame.name.replace(/^function at .*/, "")} ${flame.place}`.trim();
		if (width < 1) return;
		deepest = Math.max(deepest, depth);
		boxes.push(svg("g", { onclick: () => draw(into, whole, flame === focus ? whole : flame) },
			svg("title", {}, `${label}: ${flame.samples} ms, ${format.percent(flame.samples / whole.samples)}`),
			svg("rect", { x, y: depth * ROW, width, height: ROW, rx: 3, fill: colourOf(flame.name) }),
			width > 30 && svg("text", { x: x + 5, y: depth * ROW + 15 }, label.slice(0, (width - 8) / LETTER))));
		for (const child of (flame.children ?? []).toSorted((a, b) => b.samples - a.samples)) {
			place(child, x, depth + 1);
			x += (WIDTH * child.samples) / focus.samples;
		}
	})(focus, 0, 0);
	into.replaceChildren(svg("svg", { class: "flame", viewBox: `0 0 ${WIDTH} ${(deepest + 1) * ROW}` }, boxes));
}

export function profilePage() {
	const graph = html("div", { id: "flame" }, faint("Record to see where the Lua code spends its time."));
	const seconds = html("select", { "aria-label": "Length" }, [2, 10, 30].map((value) => html("option", { value }, `${value} seconds`)));
	const lines = sortableTable([
		{ key: "place", title: "Line", text: true }, { key: "name", title: "Function", text: true },
		{ key: "service", title: "Service", text: true, show: groupLink },
		{ key: "samples", title: "Time", show: (samples) => format.seconds(samples / 1000) }, { key: "share", title: "Share", show: format.percent },
	], "samples", (line) => JSON.stringify([line.place, line.name, line.service]));
	async function record({ target }) {
		target.disabled = true;
		show(graph, faint("Recording…"));
		try {
			const profile = await request("flame", { seconds: seconds.value });
			if (profile.root.samples) draw(graph, profile.root);
			else show(graph, faint("No Lua code ran for long enough."));
			lines.clear();
			lines.update(profile.lines.map((line) => ({ ...line, share: line.samples / profile.root.samples })));
		} catch (error) {
			show(graph, html("span", { class: "bad" }, error.message));
		}
		target.disabled = false;
	}
	return {
		elements: [
			html("div", { class: "bar" }, html("h1", {}, "Profile"), seconds, html("button", { id: "record", onclick: record }, "Record"),
				html("button", { onclick: () => location.assign(`profile?seconds=${seconds.value}`) }, "Download for pprof")),
			card("Flame graph", graph), card("Hottest lines", lines.element),
		],
		refresh() {},
	};
}
