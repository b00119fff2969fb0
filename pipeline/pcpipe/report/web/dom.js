// Making elements. Strings only ever become text nodes, so no name can be read as markup.

export const byId = (id) => document.getElementById(id);

export function html(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export function swatch(colour) {
  return html("i", { className: "swatch", style: `background: ${colour}` });
}

/** A legend's entry, which is pressed while it is the only one shown. */
export function legendButton(colour, onclick, ...text) {
  return setPressed(html("button", { onclick }, swatch(colour), ...text), false);
}

export function setPressed(button, isPressed) {
  button.setAttribute("aria-pressed", isPressed);
  return button;
}

/** A number with its thousands marked. Text, such as the level `10%`, stays as it is. */
export function formatted(value, maximumSignificantDigits) {
  return value.toLocaleString("en", { maximumSignificantDigits });
}
