// The viewer's state, and the controls and legend that change it.

import { colouring, modesOf } from "colouring.js";
import { byId, formatted, html, legendButton, setPressed } from "dom.js";
import { Panels } from "panels.js";
import { placesOf } from "places.js";
import { withYUp } from "points.js";

const NO_SOURCE = "Only the samples are drawn. For the full cloud: pcpipe show DATASET --in CORPUS";
const ALL = "all";
// All levels are shown at first if the window has this many pixels for each panel.
const [SCENE_WIDTH, OBJECT_WIDTH] = [280, 120];
const SURROUNDINGS = 2.2; // A place is shown with this many of its radii around it.

export class Viewer {
  view = null;
  /** The label of the only class in colour. */
  isolated = null;
  /** The only panel on show. */
  alone = null;
  /** The worst places of one panel, and which of them is on show. */
  tour = null;

  constructor(report, unpack) {
    this.report = report;
    this.unpack = unpack;
    this.panels = new Panels(byId("panels"), report.colours.background, (panel) =>
      this.enlarge(!this.alone, this.alone ? null : panel),
    );
    byId("cloud").onchange = byId("up").onchange = () => this.open(byId("cloud").selectedIndex);
    byId("mode").onchange = () => this.show();
    byId("level").onchange = () => {
      this.alone = this.tour = null;
      this.show();
    };
    byId("size").oninput = ({ target }) => {
      this.panels.dotScale = 2 ** target.value;
      this.panels.redraw(true);
    };
    byId("next-place").onclick = () => this.visitNext();
    byId("zoom-in").onclick = () => this.panels.camera.zoomBy(1.6);
    byId("zoom-out").onclick = () => this.panels.camera.zoomBy(1 / 1.6);
    byId("reset").onclick = () => this.reset();
    byId("enlarge").onclick = () => this.enlarge(!byId("viewer").matches(".enlarged"));
    addEventListener("keydown", ({ key }) => key === "Escape" && this.enlarge(false));
    this.open(0);
  }

  async open(number) {
    byId("viewer").ariaBusy = true;
    byId("cloud").selectedIndex = number;
    const view = await this.unpack(this.report.views[number]);
    if (byId("cloud").selectedIndex !== number) return; // Another was chosen meanwhile.
    this.view = byId("up").value === "y" && !view.is_scene ? withYUp(view) : view;
    byId("up").parentElement.hidden = view.is_scene;
    const usual = view.class ? "class" : view.is_scene ? "height" : "kept or dropped";
    setOptions(byId("mode"), modesOf(view), usual);
    const levels = [...new Set(this.samples.map(({ level }) => formatted(level)))];
    const allFit = view.panels.length <= innerWidth / (view.is_scene ? SCENE_WIDTH : OBJECT_WIDTH);
    const hasRivals = this.samples.length > levels.length;
    setOptions(byId("level"), [ALL, ...levels], allFit && !hasRivals ? ALL : levels[0]);
    byId("level").parentElement.hidden = levels.length < 2;
    byId("next-place").hidden = !view.is_whole;
    this.alone = null;
    this.reset();
  }

  get samples() {
    return this.view.panels.filter(({ level }) => level !== null);
  }

  get shownPanels() {
    if (this.alone) return [this.alone];
    const { value } = byId("level");
    const isShown = ({ level }) => value === ALL || level === null || formatted(level) === value;
    return this.view.panels.filter(isShown);
  }

  /** The isolated class's place in the view's classes, or -1. */
  get isolatedPlace() {
    return this.view.classes.findIndex(({ label }) => label === this.isolated);
  }

  reset() {
    this.isolated = this.tour = null;
    this.panels.camera.open(this.view);
    this.show();
  }

  show() {
    const { view, report, tour } = this;
    const { key, dotsOf } = colouring(report, view, byId("mode").value, this.isolatedPlace);
    byId("key").replaceChildren(...key);
    byId("classes").replaceChildren(...this.classButtons());
    byId("classes").dataset.mode = byId("mode").value;
    byId("status").textContent =
      tour?.text ?? (view.is_whole ? view.caption : `${view.caption} ${NO_SOURCE}`);
    this.panels.place = tour?.places[tour.number];
    this.panels.show(this.shownPanels, dotsOf);
  }

  classButtons() {
    const { classes, is_whole } = this.view;
    const largest = [...classes].sort((a, b) => b.points - a.points)[this.report.most_classes];
    const isListed = ({ label, points }) => !(points <= largest?.points) || label === this.isolated;
    return classes.filter(isListed).map(({ label, name, points }) => {
      const isolate = () => {
        this.isolated = this.isolated === label ? null : label;
        this.tour = null;
        this.show();
      };
      const count = html("small", {}, is_whole ? ` (${formatted(points)})` : "");
      const button = legendButton(this.report.class_colours[label], isolate, name, count);
      return setPressed(button, label === this.isolated);
    });
  }

  enlarge(isEnlarged, alone = null) {
    byId("viewer").classList.toggle("enlarged", isEnlarged);
    setPressed(byId("enlarge"), isEnlarged);
    this.alone = alone;
    this.show();
  }

  /** Go to the next of the worst places of `panel`, which is by default the smallest sample. */
  visitNext(panel = this.shownPanels.find(({ level }) => level !== null) ?? this.samples[0]) {
    this.tour ??= { panel, places: placesOf(this.view, panel, this.isolatedPlace), number: -1 };
    const { tour } = this;
    const count = tour.places.length;
    if (count) {
      tour.number = (tour.number + 1) % count;
      const { point, radius, text } = tour.places[tour.number];
      tour.text = `Place ${tour.number + 1} of ${count} in ${tour.panel.title}: ${text}`;
      this.panels.camera.visit(point, SURROUNDINGS * radius);
      byId("mode").value = tour.panel.mistakes ? "wrongly recovered" : "kept or dropped";
    } else {
      tour.text = `No loss was found in ${tour.panel.title}`;
    }
    this.show();
  }

  /** A function that shows where a sample lost most of a class, or null if no view has that. */
  leadTo(label, sampler, level) {
    const isWanted = (panel) => panel.sampler === sampler && panel.level === level;
    const losses = this.report.views.map(({ classes, panels }) => {
      const place = classes.findIndex((each) => each.label === label);
      return panels.find(isWanted)?.mistakes_by_class?.[place] ?? 0;
    });
    if (!losses.some(Boolean)) return null;
    return async () => {
      byId("viewer").scrollIntoView({ block: "nearest" });
      await this.open(losses.indexOf(Math.max(...losses)));
      if (byId("level").value !== ALL) byId("level").value = formatted(level);
      this.isolated = label;
      this.visitNext(this.view.panels.find(isWanted));
    };
  }
}

/** The choice stays as it was, if it is still among the options. */
function setOptions(select, options, usual) {
  const value = options.includes(select.value) ? select.value : usual;
  select.replaceChildren(...options.map((option) => new Option(option)));
  select.value = value;
}
