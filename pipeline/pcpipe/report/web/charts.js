// A chart of a measure against level, with a legend that can isolate one curve.

import { formatted, html, legendButton, setPressed, svg } from "dom.js";
import { scaleLinear, scaleLog, scaleSymlog } from "libraries.js";

const HEIGHT = 250;
const MARGIN = { left: 66, right: 8, top: 12, bottom: 40 };
const FULL_COLOUR = "#8a94a1";
const LEVEL_AXES = {
  "": "points kept of each cloud",
  "%": "share of each cloud's points kept",
  m: "spacing of the points kept",
};

/** Append a `content.Chart` whose curves have colours, and perhaps a function for each dot. */
export function drawChart(parent, chart) {
  const plot = svg("svg", { height: HEIGHT, role: "img", "aria-label": chart.title });
  let isolated = null;
  const draw = () => plot.replaceChildren(...marks(chart, plot.clientWidth, isolated));
  const buttons = chart.curves.map((curve) => {
    const isolate = () => {
      isolated = isolated === curve ? null : curve;
      buttons.forEach((button, i) => setPressed(button, chart.curves[i] === isolated));
      draw();
    };
    return legendButton(curve.colour, isolate, curve.name);
  });
  const legend = html("div", { className: "legend" }, ...buttons);
  if (chart.full != null) legend.append(html("span", { className: "quiet" }, "┄ full cloud"));
  const caption = html("figcaption", {}, chart.title);
  parent.append(html("figure", { className: "chart" }, caption, plot, legend));
  new ResizeObserver(draw).observe(plot);
}

function marks(chart, width, isolated) {
  const [left, right] = [MARGIN.left, width - MARGIN.right];
  const [top, bottom] = [MARGIN.top, HEIGHT - MARGIN.bottom];
  const { levels, x, title } = levelAxis(chart.curves, left + 24, right - 24);
  const { ticks, y, text } = valueAxis(chart, bottom, top);
  const across = (value) => `M${left},${y(value)}H${right}`;
  const full = { stroke: FULL_COLOUR, "stroke-width": 1.5, "stroke-dasharray": "3 3" };
  const upright = `translate(11 ${(top + bottom) / 2}) rotate(-90)`;
  return [
    ...ticks.flatMap((tick) => [
      svg("path", { class: "grid", d: across(tick) }),
      svg("text", { x: left - 6, y: y(tick) + 4, style: "text-anchor: end" }, text(tick)),
    ]),
    ...levels.map((level) => svg("text", { x: x(level), y: bottom + 17 }, formatted(level))),
    svg("text", { x: (left + right) / 2, y: HEIGHT - 5 }, title),
    svg("text", { transform: upright }, chart.axis),
    ...(chart.full == null ? [] : [svg("path", { ...full, d: across(chart.full) })]),
    ...chart.curves.map((curve, i, all) => {
      // Curves with intervals stand a little apart, so that one does not hide another.
      const shift = curve.bounds?.length ? 4 * (i - (all.length - 1) / 2) : 0;
      return line(curve, (level) => x(level) + shift, y, text, isolated && isolated !== curve);
    }),
  ];
}

function line({ name, colour, levels, values, bounds = [], leads = [] }, x, y, text, isFaded) {
  // A line joins only levels of one kind, since a share and a spacing have no order.
  const steps = levels.map((level, i) => {
    const joins = i > 0 && unitOf(level) === unitOf(levels[i - 1]);
    return `${joins ? "L" : "M"}${x(level)},${y(values[i])}`;
  });
  const bars = bounds.map(([low, high], i) => `M${x(levels[i])},${y(low)}V${y(high)}`);
  const dots = levels.map((level, i) => {
    const tip = svg("title", {}, `${name} at ${formatted(level)}: ${text(values[i])}`);
    const dot = svg("circle", { cx: x(level), cy: y(values[i]), r: 3.5, fill: colour }, tip);
    dot.classList.toggle("leads", Boolean(leads[i]));
    dot.onclick = leads[i];
    return dot;
  });
  return svg(
    "g",
    { class: isFaded ? "curve faded" : "curve", stroke: colour },
    svg("path", { d: steps.join("") }),
    svg("path", { d: bars.join(""), opacity: 0.4 }),
    ...dots,
  );
}

const unitOf = (level) => String(level).replace(/[\d.]/g, "");

/** Levels of one kind lie on a log scale, from the fewest points. Mixed kinds are evenly spaced. */
function levelAxis(curves, left, right) {
  const levels = [...new Set(curves.flatMap((curve) => curve.levels))];
  const units = [...new Set(levels.map(unitOf))];
  if (units.length > 1) {
    const scale = scaleLinear([0, levels.length - 1], [left, right]);
    return { levels, x: (level) => scale(levels.indexOf(level)), title: "level" };
  }
  const amounts = levels.map(parseFloat);
  const range = units[0] === "m" ? [right, left] : [left, right];
  const scale = scaleLog([Math.min(...amounts), Math.max(...amounts)], range);
  return { levels, x: (level) => scale(parseFloat(level)), title: LEVEL_AXES[units[0]] };
}

function valueAxis({ curves, full, is_score, is_count }, bottom, top) {
  const values = curves.flatMap(({ values, bounds = [] }) => [...values, ...bounds.flat()]);
  if (full != null) values.push(full);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  if (is_count) {
    // Classes differ in size by powers of ten, and one may keep no point at all.
    const powers = Array.from({ length: String(most).length + 1 }, (_, i) => 10 ** i);
    const ticks = [0, ...powers.slice(1)].filter((tick) => 10 * (tick || 1) > least);
    const text = (value) => formatted(value);
    return { ticks, text, y: scaleSymlog([ticks[0], ticks.at(-1)], [bottom, top]) };
  }
  const domain = is_score
    ? [Math.max(0, least - 0.005), Math.min(1, most + 0.005)]
    : [Math.min(0, least), most || 1];
  const y = scaleLinear(domain, [bottom, top]).nice(5);
  const text = (value) => (is_score ? `${formatted(100 * value, 3)}%` : formatted(value, 4));
  return { ticks: y.ticks(5), y, text };
}
