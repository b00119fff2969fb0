// The grid of pictures: laying it out, and drawing it as fast as the machine allows.

import { LinkedCamera } from "camera.js";
import { formatted, html } from "dom.js";
import { Vector3 } from "libraries.js";
import { Renderer } from "renderer.js";

const FRAME_MS = 40;
const REST_MS = 200;
const FEWEST_MOVING = 20000; // Points of the full cloud that are drawn however slow the machine.

export class Panels {
  /** `onEnlarge` is given the panel whose own button was pressed. */
  constructor(element, background, onEnlarge) {
    this.element = element;
    this.onEnlarge = onEnlarge;
    this.renderer = new Renderer(background);
    this.camera = new LinkedCamera(() => this.redraw(true));
    this.shown = [];
    this.dotScale = 1;
    this.place = null;
    this.movingShare = 1;
    addEventListener("resize", () => this.layOut());
    new ResizeObserver(() => this.redraw()).observe(element);
    this.renderer.gl.domElement.addEventListener("webglcontextrestored", () => this.redraw());
  }

  show(panels, dotsOf) {
    for (const { dots, controls } of this.shown) {
      dots.geometry.dispose();
      controls.dispose();
    }
    const figures = panels.map((panel) => this.figureOf(panel));
    this.element.replaceChildren(...figures);
    this.shown = panels.map((panel, i) => {
      const canvas = figures[i].firstChild;
      const dots = this.renderer.dots(dotsOf(panel));
      return { canvas, dots, controls: this.camera.listen(canvas) };
    });
    this.layOut();
  }

  figureOf(panel) {
    const { view } = this.camera;
    const drawn = panel.is_kept.reduce((sum, isKept) => sum + isKept, 0);
    const caption = panel.caption + (drawn < panel.points ? ` (${formatted(drawn)} drawn)` : "");
    const enlarge = { title: "Show this alone", onclick: () => this.onEnlarge(panel) };
    return html(
      "figure",
      { className: "panel" },
      html("canvas", { tabIndex: 0, ariaLabel: `${panel.title} of ${view.title}` }),
      html("figcaption", {}, html("b", {}, panel.title), " ", html("small", {}, caption)),
      html("button", enlarge, "⤢"),
    );
  }

  /** Choose the number of columns that shows the cloud largest, with few gaps and no scrolling. */
  layOut() {
    if (!this.shown.length) return;
    const { element } = this;
    const [across, up] = this.camera.view.framing.reach;
    const aspect = Math.min(Math.max(across / up, 1), 1.5);
    const width = element.clientWidth;
    const tools = element.parentElement.offsetHeight - element.offsetHeight;
    const room = Math.max(innerHeight - tools - 12, 300);
    const grids = this.shown.map((_, i) => {
      const [columns, rows] = [i + 1, Math.ceil(this.shown.length / (i + 1))];
      const height = Math.min((1.2 * width) / columns / aspect, room / rows);
      const filled = this.shown.length / (columns * rows);
      return {
        columns,
        rows,
        height,
        merit: filled ** 2 * Math.min(width / columns / aspect, height),
      };
    });
    const [best] = grids.sort((a, b) => b.merit - a.merit);
    element.style.setProperty("--columns", best.columns);
    element.style.height = `${best.rows * best.height}px`;
    this.redraw();
  }

  /** While the camera moves, a slow machine draws a share of the points, the same in each panel. */
  redraw(isMoving = false) {
    this.isMoving = isMoving;
    this.element.parentElement.ariaBusy = true;
    clearTimeout(this.rest);
    if (isMoving) this.rest = setTimeout(() => this.redraw(), REST_MS);
    this.frame ??= requestAnimationFrame((started) => {
      this.frame = null;
      if (!this.shown.length) return;
      const share = this.isMoving ? this.movingShare : 1;
      this.draw(share);
      this.element.parentElement.ariaBusy = this.isMoving;
      requestAnimationFrame((ended) => {
        const affordable = (share * FRAME_MS) / (ended - started);
        const least = FEWEST_MOVING / this.camera.view.count;
        this.movingShare = Math.min(Math.max(affordable, least), 2 * this.movingShare, 1);
      });
    });
  }

  draw(share) {
    const { camera } = this;
    const { clientWidth, clientHeight } = this.shown[0].canvas;
    if (!clientWidth || !clientHeight) return;
    camera.aspect = clientWidth / clientHeight;
    camera.update();
    // Dots are equally large in every panel, or a small sample could pass for a dense one.
    const pixelsPerUnit = clientHeight / camera.span;
    const { spacing, is_scene } = camera.view;
    const size = this.dotScale * Math.min(Math.max(pixelsPerUnit * spacing, 2), is_scene ? 4.5 : 6);
    const ratio = Math.min(devicePixelRatio, 2);
    const [width, height] = [clientWidth, clientHeight].map((side) => Math.round(side * ratio));
    for (const { canvas, dots } of this.shown) {
      if (canvas.width !== width || canvas.height !== height)
        Object.assign(canvas, { width, height });
      this.renderer.draw(dots, camera.camera, canvas, Math.max(1, size * ratio), share);
      const context = canvas.getContext("2d");
      context.save();
      context.scale(ratio, ratio);
      context.fillStyle = context.strokeStyle = "#e3e8ef";
      this.drawScale(context, clientHeight, pixelsPerUnit);
      if (this.place) this.drawRing(context, clientWidth, clientHeight, pixelsPerUnit);
      context.restore();
    }
  }

  drawScale(context, height, pixelsPerUnit) {
    const longest = 80 / pixelsPerUnit;
    const power = 10 ** Math.floor(Math.log10(longest));
    const length = power * [5, 2, 1].find((step) => step === 1 || step * power <= longest);
    context.font = "11px system-ui, sans-serif";
    context.shadowColor = "#000";
    context.shadowBlur = 3;
    context.fillRect(8, height - 9, length * pixelsPerUnit, 2);
    context.fillText(`${formatted(length, 1)} ${this.camera.view.unit}`, 8, height - 13);
  }

  drawRing(context, width, height, pixelsPerUnit) {
    const { x, y } = new Vector3(...this.place.point).project(this.camera.camera);
    const radius = this.place.radius * pixelsPerUnit;
    context.setLineDash([4, 4]);
    context.beginPath();
    context.arc(((1 + x) * width) / 2, ((1 - y) * height) / 2, radius, 0, 2 * Math.PI);
    context.stroke();
  }
}
