import { lineChart } from "./chart.js";
import { card, format, groupLink, html, request, show, tiles } from "./dom.js";
import { entitiesCard } from "./entities.js";
import { trafficGraph } from "./graph.js";
import { sortableTable } from "./table.js";

// Edges are averaged over several readings, so that rare messages do not flicker. The node stops counting them in a longer gap.
const EDGE_READINGS = 10, LONGEST_GAP = 4, FRESH_SECONDS = 10;

const readings = [];

/** Takes a reading of the whole node. */
export async function read() {
	const now = await request("overview"), gap = now.uptime - readings.at(-1)?.uptime;
	if (gap < 0 || gap > LONGEST_GAP) readings.length = 0;
	const first = readings[0] ?? now, keyOf = (edge) => JSON.stringify([edge.from, edge.to]);
	const sent = new Map(first.edges.map((edge) => [keyOf(edge), edge.messages]));
	for (const edge of now.edges) edge.rate = (edge.messages - (sent.get(keyOf(edge)) ?? 0)) / (now.uptime - first.uptime || 1);
	readings.splice(0, readings.push(now) - EDGE_READINGS);
	return now;
}

/** @param {number} bytes @param {{memoryAge: number}} figures */
const memory = (bytes, { memoryAge }) => memoryAge < FRESH_SECONDS ? format.bytes(bytes) :
	[format.bytes(bytes), " ", html("small", { class: "faint" }, `${format.age(memoryAge)} old`)];

/** @type {import("./table.js").Column[]} */
export const stateColumns = [
	{ key: "running", title: "Running for", show: format.seconds, bad: (seconds) => seconds >= 1 },
	{ key: "queued", title: "Mailbox", show: format.count, bad: (length) => length > 1024 },
	{ key: "tasks", title: "Waiting tasks", show: format.count },
	{ key: "memory", title: "Memory", show: memory },
	{ key: "errors", title: "Errors", show: format.count, bad: (count) => count > 0 },
];

export function overviewPage() {
	const figures = html("div", { class: "tiles" }), rate = html("div"), replies = html("div"), graph = html("div");
	const table = sortableTable([
		{ key: "name", title: "Name", text: true, show: groupLink },
		{ key: "count", title: "Services", show: format.count },
		{ key: "rate", title: "Messages/s", show: format.count },
		{ key: "load", title: "Of a worker", show: format.percent },
		{ key: "mean", title: "Per message", show: format.seconds },
		{ key: "reply", title: "Reply time", show: format.seconds },
		...stateColumns,
	], "load", (group) => group.name);
	const entities = entitiesCard();
	return {
		elements: [
			figures, html("div", { class: "row" }, card("Rate", rate), card("From request to reply", replies)),
			card("Services by name", table.element), entities.element, card("Who sends to whom", graph),
		],
		refresh(now) {
			const sum = (key) => now.groups.reduce((total, group) => total + group[key], 0);
			const memoryAge = now.groups.reduce((total, group) => total + group.memoryAge * group.memory, 0) / (sum("memory") || 1);
			show(figures, tiles([
				["Services", format.count(sum("count"))], ["Messages/s", format.count(sum("rate"))],
				["Busy workers", `${Math.min(sum("load"), now.workers).toFixed(1)} of ${now.workers}`], ["Queued messages", format.count(sum("queued"))],
				["Lua memory", memory(sum("memory"), { memoryAge })],
				["Sockets", format.count(now.sockets)], ["Errors", format.count(sum("errors"))],
			]));
			show(rate, lineChart(now.history, { rate: "messages/s" }, format.count));
			show(replies, lineChart(now.history, { median: "median", slowest: "99th percentile" }, format.seconds));
			table.update(now.groups.filter((group) => group.count || group.errors || group.rate));
			entities.update(now.entities);
			show(graph, trafficGraph(now.edges));
		},
	};
}
