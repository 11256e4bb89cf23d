import { card, faint, format, groupLink, html, request, serviceLink, show, tiles } from "./dom.js";
import { stateColumns } from "./overview.js";
import { sortableTable } from "./table.js";

/** A button that sends a command, and shows the answer in outcome.
 * @param {string} label @param {Element} outcome @param {string} path @param {() => Record<string, any>} query @param {string} [question] */
function action(label, outcome, path, query, question) {
	return html("button", {
		id: label.toLowerCase().replace(" ", "-"),
		async onclick({ target }) {
			if (question && !confirm(question)) return;
			target.disabled = true;
			const answer = await request(path, query(), "POST").catch((error) => ({ text: error.message, failed: true }));
			outcome.className = answer.failed ? "card bad" : "card";
			outcome.textContent = answer.text;
			target.disabled = false;
		},
	}, label);
}

/** @param {Element} outcome @param {() => string} name */
const reloadButtons = (outcome, name) => [
	action("Dry run", outcome, "reload", () => ({ name: name(), dry_run: true })),
	action("Reload", outcome, "reload", () => ({ name: name() })),
];

/** @param {{time: string, address: string, text: string}[]} errors */
const errorList = (errors) => errors.length ? errors.flatMap(({ time, address, text }) =>
	[html("div", {}, faint(`${new Date(time).toLocaleString()} in `), serviceLink(address)), html("pre", {}, text)]) : faint("None.");

/** @param {string} name */
export function groupPage(name) {
	const outcome = html("pre", { id: "outcome" }), errors = html("div"), note = html("p", { class: "faint" });
	const table = sortableTable([
		{ key: "address", title: "Address", text: true, show: (address) => serviceLink(address) },
		{ key: "messages", title: "Messages", show: format.count },
		{ key: "busy", title: "Time in handlers", show: format.seconds },
		...stateColumns,
	], "busy");
	return {
		elements: [
			html("div", { class: "bar" }, html("h1", {}, name), reloadButtons(outcome, () => name)), outcome,
			card("Services", table.element, note), card("Recent errors", errors),
		],
		async refresh() {
			const group = await request("services", { name });
			table.update(group.services);
			show(note, group.count > group.services.length && `The busiest ${group.services.length} of ${group.count}.`);
			show(errors, errorList(group.errors));
		},
	};
}

const WAITS = { reply: "a reply", timer: "a timer", wakeup: "a wakeup", input: "input" };

/** Tasks that wait in the same place for the same thing are shown once.
 * @param {any} activity */
function taskList({ answered, running, tasks, count }) {
	if (!answered) return faint("The service does not answer.");
	const alike = Map.groupBy(tasks, (task) => `${task.callee} ${task.traceback}`);
	return [
		running && html("div", { class: "bad" }, "Running now"), running && html("pre", {}, running),
		...[...alike.values()].flatMap(({ 0: task, length }) => [
			html("div", {}, `${length > 1 ? `${length} tasks wait` : "1 task waits"} for ${WAITS[task.waitsFor]}`,
				task.callee && " from ", task.address ? serviceLink(task.address, task.callee) : task.callee),
			html("pre", {}, task.traceback),
		]),
		count > tasks.length && faint(`The oldest ${tasks.length} of ${count}.`),
		!count && !running && faint("None."),
	];
}

/** @param {string} address */
export function servicePage(address) {
	const title = html("h1", {}, address), outcome = html("pre", { id: "outcome" }), figures = html("div", { class: "tiles" });
	const code = html("div", { id: "code" }), tasks = html("div", { id: "tasks" }), errors = html("div", { id: "errors" });
	let name = "";
	return {
		elements: [
			html("div", { class: "bar" }, title, reloadButtons(outcome, () => name),
				action("Interrupt", outcome, "interrupt", () => ({ address })),
				action("Kill", outcome, "kill", () => ({ address }), `Kill service ${address}? What it has not saved is lost.`)),
			outcome, figures, card("Code", code), html("div", { class: "row" }, card("Tasks", tasks), card("Recent errors", errors)),
		],
		async refresh() {
			const service = await request("service", { address }), own = service.figures;
			name = own.name;
			show(title, groupLink(name), " ", faint([own.address, ...service.args ?? []].join(" ")));
			show(figures, tiles([
				["Messages", format.count(own.messages)], ["Time in handlers", format.seconds(own.busy)],
				...stateColumns.map((column) => [column.title, column.show(own[column.key])]),
			]));
			show(code, html("code", {}, service.file), `, version ${service.reloads + 1} `, faint(`(SHA-256 ${service.digest}…)`));
			show(tasks, taskList(service.activity));
			show(errors, errorList(service.errors));
		},
	};
}
