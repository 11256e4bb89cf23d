import { POINTS, lineChart } from "./chart.js";
import { card, format, groupLink, html, request, show, tiles } from "./dom.js";
import { trafficGraph } from "./graph.js";
import { sortableTable } from "./table.js";

// Edges are averaged over more readings, so that rare messages do not flicker.
const EDGE_READINGS = 10;

/** The node's counters only rise; rates come from the difference between two readings. */
const readings = [];
const history = { rate: [], median: [], slowest: [] };

/** @param {number[]} counts @param {number} share @param {number} bucketsPerDoubling */
function quantile(counts, share, bucketsPerDoubling) {
	let left = share * counts.reduce((a, b) => a + b, 0);
	return left ? 2 ** ((counts.findIndex((count) => (left -= count) <= 0) + 0.5) / bucketsPerDoubling) / 1e9 : 0;
}

/** Takes a reading. It is called on every page, so that the charts have no gaps. */
export async function read() {
	const now = await request("overview");
	if (readings.at(-1)?.uptime > now.uptime) readings.length = 0;
	const before = readings.at(-1) ?? now, first = readings[0] ?? now;
	const earlier = new Map(before.groups.map((group) => [group.name, group]));
	const elapsed = now.uptime - before.uptime || 1;
	for (const group of now.groups) {
		const messages = group.messages - (earlier.get(group.name)?.messages ?? 0), busy = group.busy - (earlier.get(group.name)?.busy ?? 0);
		Object.assign(group, { rate: messages / elapsed, load: Math.max(busy / elapsed, 0), mean: messages && Math.max(busy / messages, 0) });
	}
	const sent = new Map(first.edges.map((edge) => [JSON.stringify([edge.from, edge.to]), edge.messages]));
	for (const edge of now.edges) edge.rate = (edge.messages - (sent.get(JSON.stringify([edge.from, edge.to])) ?? 0)) / (now.uptime - first.uptime || 1);
	if (before !== now) {
		const counts = now.durations.map((count, i) => count - before.durations[i]);
		history.rate.push(sum(now, "rate"));
		history.median.push(quantile(counts, 0.5, now.bucketsPerDoubling));
		history.slowest.push(quantile(counts, 0.99, now.bucketsPerDoubling));
		for (const values of Object.values(history)) values.splice(0, values.length - POINTS);
	}
	readings.splice(0, readings.push(now) - EDGE_READINGS);
	return now;
}

/** @param {any} reading @param {string} key */
const sum = (reading, key) => reading.groups.reduce((total, group) => total + group[key], 0);

/** @type {import("./table.js").Column[]} */
export const stateColumns = [
	{ key: "running", title: "Running for", show: format.seconds, bad: (seconds) => seconds >= 1 },
	{ key: "queued", title: "Mailbox", show: format.count, bad: (length) => length > 1024 },
	{ key: "tasks", title: "Waiting tasks", show: format.count },
	{ key: "memory", title: "Memory", show: format.bytes },
	{ key: "errors", title: "Errors", show: format.count, bad: (count) => count > 0 },
];

export function overviewPage() {
	const figures = html("div", { class: "tiles" }), rate = html("div"), latency = html("div"), graph = html("div");
	const table = sortableTable([
		{ key: "name", title: "Name", text: true, show: groupLink },
		{ key: "count", title: "Services", show: format.count },
		{ key: "rate", title: "Messages/s", show: format.count },
		{ key: "load", title: "Share of a worker", show: format.percent },
		{ key: "mean", title: "Per message", show: format.seconds },
		...stateColumns,
	], "load");
	return {
		elements: [
			figures, html("div", { class: "row" }, card("Rate", rate), card("Latency of handlers", latency)),
			card("Services by name", table.element), card("Who sends to whom", graph),
		],
		refresh(now) {
			show(figures, tiles([
				["Services", format.count(sum(now, "count"))], ["Messages/s", format.count(sum(now, "rate"))],
				["Busy workers", `${Math.min(sum(now, "load"), now.workers).toFixed(1)} of ${now.workers}`], ["Queued messages", format.count(sum(now, "queued"))],
				["Lua memory", format.bytes(sum(now, "memory"))], ["Sockets", format.count(now.sockets)], ["Errors", format.count(sum(now, "errors"))],
			]));
			show(rate, lineChart([{ name: "messages/s", values: history.rate }], format.count));
			show(latency, lineChart([{ name: "median", values: history.median }, { name: "99th percentile", values: history.slowest }], format.seconds));
			table.update(now.groups.filter((group) => group.count || group.errors || group.rate));
			show(graph, trafficGraph(now.edges));
		},
	};
}
