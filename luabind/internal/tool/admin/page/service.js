import { action, errorList, reloadButtons } from "./controls.js";
import { card, faint, format, groupLink, html, request, serviceLink, show, tiles } from "./dom.js";
import { stateColumns } from "./overview.js";
import { debugCards } from "./state.js";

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

/** @param {string} address or any selector that finds one service */
export function servicePage(address) {
	const title = html("h1", {}, address), outcome = html("pre", { id: "outcome", class: "card" }), notice = html("pre", { id: "notice", class: "card bad" });
	const figures = html("div", { class: "tiles" }), code = html("div", { id: "code" }), tasks = html("div", { id: "tasks" }), errors = html("div", { id: "errors" });
	let service;
	const buttons = html("div", { class: "bar", hidden: "" }, reloadButtons(outcome, () => service.figures.name),
		action("Interrupt", outcome, "interrupt", () => ({ address })),
		action("Kill", outcome, "kill", () => ({ address }), () =>
			`Kill ${address} ${service.label}? ${service.system ? "The node runs it for its own needs, and may not work without it." : "What it has not saved is lost."}`));
	const debug = html("div", { class: "row" }, debugCards(() => address)), hint = faint("Start the node with --debug to run code here and read the service's state.");
	const living = html("div", { class: "stack", hidden: "" }, card("Code", code), debug, hint, card("Tasks", tasks));
	const past = html("div", { class: "stack", hidden: "" }, card("Recent errors", errors));
	return {
		elements: [html("div", { class: "bar" }, title, buttons), notice, outcome, figures, living, past],
		async refresh(now) {
			const answer = await request("service", { address }).catch((error) => (error.refused ? { error } : Promise.reject(error)));
			buttons.hidden = living.hidden = !answer.activity;
			figures.classList.toggle("old", !answer.activity);
			show(notice, answer.ended ? `This service ended at ${new Date(answer.ended).toLocaleString()}.` : answer.error?.message);
			if (answer.error) return;
			service = answer;
			const own = service.figures;
			address = own.address;
			[past.hidden, debug.hidden, hint.hidden] = [false, !now.debug, now.debug];
			show(title, groupLink(own.name), service.label.replace(own.name, ""), " ", faint(address));
			show(figures, tiles([
				["Messages", format.count(own.messages)], ["Time in handlers", format.seconds(own.busy)],
				...stateColumns.map((column) => [column.title, column.show(own[column.key], own)]),
			]));
			show(errors, errorList(service.errors, own.errors));
			if (service.ended) return;
			show(code, html("code", {}, service.file), `, version ${service.reloads + 1} `, faint(`(SHA-256 ${service.digest}…)`));
			show(tasks, taskList(service.activity));
		},
	};
}
