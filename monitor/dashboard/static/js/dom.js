// Elements are built from nodes and strings, never from markup, so users' text stays text.

const HANDLERS = ["onclick", "oninput", "onchange", "onsubmit", "onmouseleave"];

function build(element, classes, parts) {
  const hasAttributes = parts[0]?.constructor === Object;
  const { class: more, ...attributes } = hasAttributes ? parts.shift() : {};
  const names = [...classes, more].filter(Boolean);
  if (names.length) element.setAttribute("class", names.join(" "));
  for (const [name, value] of Object.entries(attributes)) {
    if (HANDLERS.includes(name)) Object.assign(element, { [name]: value }).setAttribute("data-acts", "");
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(parts));
  return element;
}

const present = (parts) => parts.flat(Infinity).filter((part) => part || part === 0);

/** h("a.quiet", {href}, "text", child). The attributes are optional; empty children are left out. */
export function h(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag), classes, parts);
}

/** As `h`, for SVG. */
export function s(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, parts);
}

/** Make `parent` hold `children` with the fewest changes, which keeps focus, hover and selection. */
export function show(parent, ...children) {
  const fresh = present(children).map((child) => (child instanceof Node ? child : new Text(child)));
  const olds = [...parent.childNodes];
  if (olds.length === fresh.length && olds.every((old, index) => identity(old) === identity(fresh[index]))) {
    return olds.forEach((old, index) => update(old, fresh[index]));
  }
  const wanted = new Set(fresh.map(identity));
  const spare = Map.groupBy(olds, identity);
  for (const [name, nodes] of spare) if (!wanted.has(name)) nodes.forEach((node) => node.remove());
  let next = parent.firstChild;
  for (const node of fresh) {
    const old = spare.get(identity(node))?.shift();
    if (old) update(old, node);
    if (old && old === next) next = next.nextSibling;
    else parent.insertBefore(old ?? node, next);
  }
  for (const nodes of spare.values()) nodes.forEach((node) => node.remove());
}

const identity = (node) => `${node.nodeName} ${node.getAttribute?.("data-key") ?? ""}`;

function update(old, fresh) {
  if (old instanceof Text) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  for (const name of HANDLERS) old[name] = fresh[name];
  // Most of a page is as it was. Handlers cannot be compared, so those inside are still renewed.
  if (old.isEqualNode(fresh) && !old.matches("input, select") && !old.querySelector("[data-acts]")) return;
  const isField = old.matches("input, select");
  if (isField && old === document.activeElement && old.type !== "range") return;
  const value = fresh.value;
  for (const { name } of [...old.attributes]) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value: text } of fresh.attributes) {
    if (old.getAttribute(name) !== text) old.setAttribute(name, text);
  }
  show(old, [...fresh.childNodes]);
  if (isField && old !== document.activeElement) old.value = value;
}
