// Fills in page.html: draws the charts, starts the viewer, and lets scores lead to pictures.

import { drawChart } from "charts.js";
import { byId } from "dom.js";
import { unpack } from "points.js";
import { Viewer } from "viewer.js";

const BASELINE_COLOUR = "#444c57";
const SAMPLER_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];

export function start(report, inflate) {
  const viewer = report.views.length ? startViewer(report, inflate) : null;
  drawSamplerCharts(report.charts);
  const sections = [...document.querySelectorAll(".by-class")];
  sections.forEach((section, i) => drawClasses(section, report.by_class[i], report, viewer));
  byId("sampler")?.addEventListener("change", ({ target }) => {
    sections.forEach((section, i) => (section.hidden = i !== target.selectedIndex));
  });
}

function startViewer(report, inflate) {
  try {
    return new Viewer(report, (view) => unpack(view, inflate));
  } catch (error) {
    byId("viewer").textContent = `The clouds cannot be drawn without WebGL 2. ${error.message}`;
    return null;
  }
}

/** A sampler has one colour in every chart, however its scores are marked. */
function drawSamplerCharts(charts) {
  const colours = new Map([["fps", BASELINE_COLOUR]]);
  const colourOf = (name) => {
    const plain = name.replace(/[*!†]+$/, "");
    const next = SAMPLER_COLOURS[(colours.size - 1) % SAMPLER_COLOURS.length];
    return colours.get(plain) ?? colours.set(plain, next).get(plain);
  };
  for (const chart of charts) {
    const curves = chart.curves.map((curve) => ({ ...curve, colour: colourOf(curve.name) }));
    drawChart(byId("charts"), { ...chart, curves });
  }
}

function drawClasses(section, { sampler, measure, levels, classes, mark }, report, viewer) {
  const leads = classes.map(({ label }) => levels.map((at) => viewer?.leadTo(label, sampler, at)));
  section.querySelectorAll("tbody tr").forEach((row, i) => {
    row.querySelectorAll("button").forEach((button, j) => {
      button.disabled = !leads[i][j];
      button.onclick = leads[i][j];
    });
  });
  const curves = (name) =>
    classes.map((each, i) => ({
      name: each.name,
      colour: report.class_colours[each.label],
      levels,
      values: each[name],
      leads: leads[i],
    }));
  const charts = section.querySelector(".charts");
  const title = `${measure} by class${mark}`;
  drawChart(charts, { title, axis: "IoU", curves: curves("iou"), is_score: true });
  const kept = { title: "Points kept by class", axis: "points kept, in all clouds" };
  drawChart(charts, { ...kept, curves: curves("kept"), is_count: true });
}
