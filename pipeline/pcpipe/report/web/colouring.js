// Which points a panel shows in each mode, in what colour, and the key that explains them.

import { formatted, html, swatch } from "dom.js";
import { interpolateInferno, interpolateViridis, rgb } from "libraries.js";

// A point is drawn over all those of lower layers. The lowest is only a backdrop, in small dots.
const [BACKDROP, NORMAL, RAISED] = [0, 1, 2];
const [MISSED, INTRUDING, RECOVERED] = ["#ff4d4d", "#ffc233", "#c3ccd9"];
const FAINT = "#333c4a";
const HEIGHT_SHADES = 255;

/** A colour and a layer as the four bytes of one number. Zero means that a point is not drawn. */
function ink(colour, layer = NORMAL) {
  const { r, g, b } = rgb(colour);
  return r | (g << 8) | (b << 16) | (layer << 24);
}

// A mode gives a key, and for each panel a function from a point's number to its ink.
const MODES = {
  class: { needs: (view) => view.class, make: byClass },
  height: { needs: () => true, make: byHeight },
  intensity: { needs: (view) => view.intensity, make: byIntensity },
  colour: { needs: (view) => view.colour, make: byColour },
  "kept or dropped": { needs: () => true, make: byKept },
  "wrongly recovered": { needs: (view) => view.panels.some((p) => p.mistakes), make: byMistake },
};

export const modesOf = (view) => Object.keys(MODES).filter((name) => MODES[name].needs(view));

/** `isolated` is a place in `view.classes`, or -1. Gives the key, and a function of a panel. */
export function colouring(report, view, mode, isolated) {
  const { key, inksOf } = MODES[mode].make(view, report, isolated);
  const faint = ink(FAINT, BACKDROP);

  function dotsOf(panel) {
    const inkOf = inksOf(panel);
    const wrongClass = mode === "wrongly recovered" ? panel.mistakes : null;
    const isChosen = (i) => view.class[i] === isolated || wrongClass?.[i] === isolated + 1;
    const [xyz, inks] = [new Float32Array(3 * view.count), new Uint32Array(view.count)];
    let count = 0;
    for (const i of view.order) {
      const own = inkOf(i);
      if (!own) continue;
      for (let axis = 0; axis < 3; axis++) xyz[3 * count + axis] = view.xyz[3 * i + axis];
      inks[count++] = isolated < 0 || isChosen(i) ? own : faint;
    }
    return { xyz: xyz.slice(0, 3 * count), inks: new Uint8Array(inks.slice(0, count).buffer) };
  }
  return { key, dotsOf };
}

const ifKept = (inkOf) => (panel) => (i) => (panel.is_kept[i] ? inkOf(i) : 0);
const entry = (colour, text) => html("span", {}, swatch(colour), text);

function byClass(view, report) {
  const inks = view.classes.map(({ label }) => ink(report.class_colours[label]));
  return { key: [], inksOf: ifKept((i) => inks[view.class[i]]) };
}

function byHeight(view) {
  const some = Float32Array.from(view.order.subarray(0, 20000), (i) => view.xyz[3 * i + 2]).sort();
  const [low, high] = [0.01, 0.99].map((share) => some[Math.floor(share * some.length)] ?? 0);
  const range = [low + view.altitude, high + view.altitude];
  const { key, inks } = ramp(interpolateViridis, HEIGHT_SHADES, `height (${view.unit})`, range);
  const scale = HEIGHT_SHADES / (high - low || 1);
  const shade = (z) => Math.round(Math.min(Math.max(z - low, 0) * scale, HEIGHT_SHADES));
  return { key, inksOf: ifKept((i) => inks[shade(view.xyz[3 * i + 2])]) };
}

function byIntensity(view) {
  const { key, inks } = ramp(interpolateInferno, view.shades, "intensity", view.intensity_range);
  return { key, inksOf: ifKept((i) => inks[view.intensity[i]]) };
}

/** The darkest part of a colour scale is left out, as it would vanish into the background. */
function ramp(scale, shades, name, [low, high]) {
  const colours = Array.from({ length: shades + 1 }, (_, i) => scale(0.2 + (0.8 * i) / shades));
  const style = `background: linear-gradient(90deg, ${colours})`;
  const bar = html("i", { className: "ramp", style });
  const key = [html("span", {}, `${name}: ${formatted(low, 4)}`, bar, formatted(high, 4))];
  return { key, inks: colours.map((colour) => ink(colour)) };
}

function byColour({ colour: [red, green, blue], shades }) {
  const scale = 255 / shades;
  const inkOf = (i) =>
    (red[i] * scale) | ((green[i] * scale) << 8) | ((blue[i] * scale) << 16) | (NORMAL << 24);
  return { key: [], inksOf: ifKept(inkOf) };
}

function byKept(view, { colours }, isolated) {
  // Dropped points of an isolated class must stand out from the other classes.
  const grey = isolated < 0 ? colours.dropped : RECOVERED;
  const [kept, dropped] = [ink(colours.kept, RAISED), ink(grey, isolated < 0 ? BACKDROP : NORMAL)];
  const others = view.is_whole ? "dropped" : "kept only at other levels";
  return {
    key: [entry(colours.kept, "kept"), entry(grey, others)],
    inksOf: (panel) => (i) => (panel.is_kept[i] ? kept : view.is_source[i] && dropped),
  };
}

/** A panel without answers, such as the full cloud with its true labels, shows the truth. */
function byMistake(view, report, isolated) {
  const name = view.classes[isolated]?.name;
  const grey = name ? RECOVERED : report.colours.dropped;
  const right = ink(grey, name ? NORMAL : BACKDROP);
  const [missed, intruding] = [MISSED, INTRUDING].map((colour) => ink(colour, RAISED));
  const wrong = (i) => (isolated < 0 || view.class[i] === isolated ? missed : intruding);
  const wrongKeys = name
    ? [entry(MISSED, `${name}, taken for another class`), entry(INTRUDING, `taken for ${name}`)]
    : [entry(MISSED, "given the wrong class")];
  const truth = name ? ifKept(() => right) : byClass(view, report).inksOf;
  return {
    key: [...wrongKeys, entry(grey, name ? "right" : "right, or not scored")],
    inksOf: (panel) =>
      panel.mistakes
        ? (i) => (panel.mistakes[i] ? wrong(i) : view.is_source[i] && right)
        : truth(panel),
  };
}
