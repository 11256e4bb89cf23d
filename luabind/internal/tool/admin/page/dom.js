// Strings only ever become text nodes and attribute values, so nothing from the node is read as markup.

/** @param {Element} element @param {Record<string, any>} attributes @param {any[]} children */
function fill(element, attributes, children) {
	for (const [name, value] of Object.entries(attributes)) {
		if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
		else if (value !== undefined) element.setAttribute(name, value);
	}
	element.append(...children.flat().filter((child) => child !== false && child !== undefined));
	return element;
}

/** @type {(tag: string, attributes?: Record<string, any>, ...children: any[]) => Element} */
export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

/** @type {typeof html} */
export const svg = (tag, attributes = {}, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @param {string} title @param {...any} children */
export const card = (title, ...children) => html("section", { class: "card" }, html("h2", {}, title), ...children);

/** @param {string} text */
export const faint = (text) => html("span", { class: "faint" }, text);

/** @param {[label: string, value: any][]} figures */
export const tiles = (figures) => figures.map(([label, value]) => html("div", { class: "card" }, html("span", {}, label), html("b", {}, value)));

/** @param {Node} element @param {Node} wanted */
function patchChildren(element, wanted) {
	while (element.childNodes.length > wanted.childNodes.length) element.lastChild.remove();
	[...wanted.childNodes].forEach((next, i) => {
		const old = element.childNodes[i];
		if (!old) return element.append(next);
		if (old.isEqualNode(next)) return;
		if (old.nodeName !== next.nodeName) return old.replaceWith(next);
		old.nodeValue = next.nodeValue;
		for (const { name } of [...old.attributes ?? []]) if (!next.hasAttribute(name)) old.removeAttribute(name);
		for (const { name, value } of next.attributes ?? []) old.setAttribute(name, value);
		patchChildren(old, next);
	});
}

/** Gives an element these children, which must have no listeners. It changes only what differs, so that focus, clicks and a selection survive.
 * @param {Element} element @param {...any} children */
export const show = (element, ...children) => patchChildren(element, fill(element.cloneNode(), {}, children));

/** What the node turns down is thrown with refused set.
 * @param {string} path @param {Record<string, any> | any[][]} query @param {string} method */
export async function request(path, query = {}, method = "GET") {
	// A relative address would take on the password in the page's own, which fetch refuses.
	const url = new URL(`api/${path}`, location.origin + location.pathname), form = new URLSearchParams(query);
	const response = await (method === "GET" ? fetch(`${url}?${form}`) : fetch(url, { method, body: form }));
	if (!response.ok) throw Object.assign(new Error((await response.text()).trim()), { refused: true });
	return response.json();
}

/** @param {number} value @param {number} step @param {string[]} units */
function scaled(value, step, units) {
	let unit = 0;
	for (; value >= step && unit < units.length - 1; unit++) value /= step;
	return `${value >= 100 ? Math.round(value) : +value.toPrecision(3)}${units[unit]}`;
}

/** @type {Record<string, (value: number) => string>} */
export const format = {
	count: (value) => scaled(value, 1000, ["", "k", "M", "G"]),
	bytes: (value) => scaled(value, 1024, [" B", " KB", " MB", " GB"]),
	seconds: (value) => (value ? scaled(value * 1e9, 1000, [" ns", " µs", " ms", " s"]) : "–"),
	percent: (value) => `${(value * 100).toFixed(1)}%`,
	age: (seconds) => [[86400, "d"], [3600, "h"], [60, "min"], [0, "s"]]
		.filter(([least]) => seconds >= least).map(([least, unit]) => `${Math.floor(seconds / (least || 1))} ${unit}`)[0],
};

/** @param {string} name */
export const groupLink = (name) => html("a", { href: `#/group/${encodeURIComponent(name)}` }, name);

/** @param {string} address @param {string} text */
export const serviceLink = (address, text = address) => html("a", { href: `#/service/${encodeURIComponent(address)}` }, text);
