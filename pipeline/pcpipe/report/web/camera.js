// The one camera of all panels, and the gestures that move it.

import { OrbitControls, OrthographicCamera, Vector3 } from "libraries.js";

const DEPTH = 40; // How far the depth range runs each way, in half-widths of the opening view.
const PIVOT_PROBES = 50000;

export class LinkedCamera {
  constructor(onMove) {
    this.onMove = onMove;
    this.camera = new OrthographicCamera();
    this.camera.up.set(0, 0, 1);
    this.target = new Vector3();
    this.aspect = 1;
  }

  /** Let gestures on a canvas move the camera. The caller disposes of the result. */
  listen(canvas) {
    const controls = new OrbitControls(this.camera, canvas);
    Object.assign(controls, { target: this.target, minZoom: 0.01, maxZoom: 10000 });
    controls.update();
    controls.listenToKeyEvents(canvas);
    controls.addEventListener("change", this.onMove);
    canvas.addEventListener("pointerdown", () => {
      this.settlePivot();
      // The controls misplace a pinch's centre on a scrolled page, so only wheels aim their zoom.
      controls.zoomToCursor = false;
      controls.zoomSpeed = 1;
    });
    const aim = () => Object.assign(controls, { zoomToCursor: true, zoomSpeed: 2 });
    canvas.addEventListener("wheel", aim, { capture: true, passive: true });
    canvas.addEventListener("dblclick", ({ offsetX, offsetY, shiftKey }) => {
      const [x, y] = [offsetX / canvas.clientWidth, offsetY / canvas.clientHeight];
      const depth = this.target.clone().project(this.camera).z;
      this.moveTo(new Vector3(2 * x - 1, 1 - 2 * y, depth).unproject(this.camera));
      this.zoomBy(shiftKey ? 0.4 : 2.5);
    });
    return controls;
  }

  /** Go to a view's opening position, which framing.py chose. */
  open(view) {
    this.view = view;
    const { centre, axes, reach } = view.framing;
    const size = Math.max(...reach);
    this.target.fromArray(centre);
    this.camera.position.fromArray(axes[2]).multiplyScalar(size).add(this.target);
    Object.assign(this.camera, { near: -DEPTH * size, far: DEPTH * size, zoom: 1 });
    this.update();
  }

  /** Centre a point, and zoom until `radius` around it fills the picture. */
  visit(point, radius) {
    this.moveTo(new Vector3(...point));
    this.camera.zoom = Math.min(this.camera.top, this.camera.right) / radius;
    this.update();
  }

  zoomBy(factor) {
    this.camera.zoom *= factor;
    this.update();
    this.onMove();
  }

  /** How much of the cloud's own units the picture's height spans. */
  get span() {
    return (2 * this.camera.top) / this.camera.zoom;
  }

  update() {
    const [across, up] = this.view.framing.reach;
    const top = Math.max(up, across / this.aspect);
    const right = top * this.aspect;
    Object.assign(this.camera, { top, bottom: -top, right, left: -right });
    this.camera.lookAt(this.target);
    this.camera.updateProjectionMatrix();
    this.camera.updateMatrixWorld();
  }

  moveTo(point) {
    this.camera.position.add(point).sub(this.target);
    this.target.copy(point);
  }

  /** Slide the pivot along the line of sight onto the cloud, so that turning swings nothing away. */
  settlePivot() {
    const { xyz, order, is_scene } = this.view;
    if (!is_scene && this.camera.zoom <= 1) return;
    const sight = this.camera.getWorldDirection(new Vector3());
    const offset = new Vector3();
    let [nearest, depth] = [Infinity, 0];
    for (const i of order.subarray(0, PIVOT_PROBES)) {
      const along = offset
        .fromArray(xyz, 3 * i)
        .sub(this.target)
        .dot(sight);
      const aside = offset.lengthSq() - along * along;
      if (aside < nearest) [nearest, depth] = [aside, along];
    }
    this.moveTo(sight.multiplyScalar(depth).add(this.target));
    this.update();
  }
}
