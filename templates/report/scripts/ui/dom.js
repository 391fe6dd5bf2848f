// Builds elements. Children are nodes or text, and never markup.

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";

function isNothing(child) {
  return child == null || child === false || child === "";
}

/** Replaces an element's children. Lists are flattened, and null, false and "" are left out. */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (!isNothing(child)) element.append(child);
  }
  return element;
}

function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.replace(/^on/, ""), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
}

function build(element, classes, content) {
  element.classList.add(...classes.filter(Boolean));
  const hasAttributes = content[0]?.constructor === Object;
  if (hasAttributes) setAttributes(element, content.shift());
  return fill(element, content);
}

/** `h("a.badge", { href }, "text")`. The attributes are optional, and a function among them is a listener. */
export function h(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag), classes, content);
}

export function svg(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS(SVG_NAMESPACE, tag), classes, content);
}

/** Moves the keyboard's focus to an element, if there is one, and scrolls nothing. */
export function focus(element) {
  element?.focus({ preventScroll: true });
}
