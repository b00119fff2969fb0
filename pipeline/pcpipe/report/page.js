// Draws `report`, which page.py wrote, into page.html.

const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]; // Okabe and Ito's.
const OPTIONS = { displayModeBar: false, responsive: true, scrollZoom: false };

// A sampler has one colour in every chart, and FPS, the baseline, is always dark grey.
const plain = (name) => name.replace(/[*!]$/, "");
const names = [...new Set(report.charts.flatMap((c) => c.curves.map((curve) => plain(curve.name))))];
const colourOf = (name) =>
  name === "fps" ? "#444c57" : COLOURS[names.filter((n) => n !== "fps").indexOf(plain(name)) % COLOURS.length];

function drawChart(element, { metric, isShare, full, curves }) {
  const ticks = [...new Set(curves.flatMap((curve) => curve.resolutions))];
  // Shares and spacings have no common scale, so they stand at even steps, in the order given.
  const areCounts = ticks.every(Number.isInteger);
  if (areCounts) ticks.sort((a, b) => a - b);
  const place = (level) => (areCounts ? level : 2 ** ticks.indexOf(level));
  const places = ticks.map(place);
  const traces = curves.map(({ name, resolutions, values, bounds }) => ({
    name,
    x: resolutions.map(place),
    y: values,
    mode: "lines+markers",
    line: { color: colourOf(name) },
    error_y: {
      array: bounds.map(([, high], i) => high - values[i]),
      arrayminus: bounds.map(([low], i) => values[i] - low),
      thickness: 1,
      width: 3,
    },
  }));
  if (full !== null) {
    const line = { color: "#8a94a1", dash: "dot", width: 1.5 };
    const x = ticks.length > 1 ? [places[0], places.at(-1)] : [places[0] / 1.5, places[0] * 1.5];
    traces.push({ name: "full cloud", x, y: [full, full], mode: "lines", line });
  }
  const layout = {
    margin: { l: 60, r: 10, t: 30, b: 45 },
    showlegend: true,
    legend: { orientation: "h", y: 1, yanchor: "bottom" },
    hovermode: "x",
    xaxis: { title: { text: areCounts ? "points kept" : "level" }, type: "log", tickvals: places, ticktext: ticks.map(String) },
    yaxis: { title: { text: metric }, tickformat: isShare ? ".1~%" : ".3~g", rangemode: isShare ? "normal" : "tozero" },
  };
  Plotly.newPlot(element, traces, layout, OPTIONS);
}

let camera = { eye: { x: 1, y: -1, z: 0.6 } };
const panels = [];

function dots([x, y, z], size, color, opacity = 1) {
  return { type: "scatter3d", mode: "markers", x, y, z, hoverinfo: "skip", marker: { size, color, opacity } };
}

// Panels are reused, since each holds one of the browser's few WebGL contexts.
function drawPanel(number, label, traces) {
  const isNew = number === panels.length;
  if (isNew) {
    const figure = document.getElementById("panels").appendChild(document.createElement("figure"));
    figure.appendChild(document.createElement("figcaption"));
    panels.push(figure.appendChild(Object.assign(document.createElement("div"), { className: "panel" })));
  }
  const panel = panels[number];
  const axis = () => ({ visible: false, range: [-1.05, 1.05] });
  const scene = { xaxis: axis(), yaxis: axis(), zaxis: axis(), aspectmode: "cube", dragmode: "orbit", camera };
  panel.previousSibling.textContent = label;
  return () => {
    Plotly.react(panel, traces, { margin: { l: 0, r: 0, t: 0, b: 0 }, showlegend: false, scene }, OPTIONS);
    if (isNew) panel.on("plotly_relayout", (change) => follow(panel, change["scene.camera"]));
  };
}

function follow(turned, now) {
  if (!now || JSON.stringify(now) === JSON.stringify(camera)) return;
  camera = now;
  for (const panel of panels) if (panel !== turned) Plotly.relayout(panel, { "scene.camera": now });
}

function show(number) {
  const { label, points, after } = report.views[number];
  buttons.forEach((button, i) => button.setAttribute("aria-pressed", i === number));
  // All panels take their places in the grid before any measures itself.
  const draws = after.map((sample, i) => {
    const size = Math.max(1.5, Math.min(4, 40 / Math.sqrt(sample.points[0].length)));
    return [i + 1, sample.label, [dots(points, 1.3, "#b4bcc7", 0.5), dots(sample.points, size, COLOURS[1])]];
  });
  [[0, label, [dots(points, 1.6, "#444c57")]], ...draws].map((each) => drawPanel(...each)).forEach((draw) => draw());
}

document.querySelectorAll(".chart").forEach((element, i) => drawChart(element, report.charts[i]));
const buttons = [...document.querySelectorAll(".choices button")];
buttons.forEach((button, i) => button.addEventListener("click", () => show(i)));
if (buttons.length) show(0);
