// Finds where a sample lost most. A place has a `point`, a `radius` around it, and a `text`.

import { formatted } from "dom.js";

const MOST_PLACES = 5;
const CELLS_ACROSS = 24;

/** `isolated` is a place in `view.classes`, or -1 for every class. The worst place comes first. */
export function placesOf(view, panel, isolated) {
  const places = panel.mistakes ? mistakeClusters(view, panel, isolated) : [];
  return places.length || isolated >= 0 ? places : widestGap(view, panel);
}

const pointOf = ({ xyz }, i) => [xyz[3 * i], xyz[3 * i + 1], xyz[3 * i + 2]];
const cellOf = (point, side) => point.map((value) => Math.floor(value / side));
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);

function addTo(groups, key, value) {
  if (!groups.has(key)) groups.set(key, []);
  groups.get(key).push(value);
}

/** A mistake weighs as it does in mIoU: the smaller its class, the more. */
function mistakeClusters(view, { mistakes }, isolated) {
  const side = (2 * Math.max(...view.framing.reach)) / (view.is_scene ? CELLS_ACROSS : 6);
  const cells = new Map();
  mistakes.forEach((mistake, i) => {
    if (mistake && (isolated < 0 || view.class[i] === isolated || mistake === isolated + 1)) {
      addTo(cells, String(cellOf(pointOf(view, i), side)), i);
    }
  });
  const weightOf = (i) => (isolated < 0 ? 1 / view.classes[view.class[i]].points : 1);
  const clusters = [...cells.values()].map((rows) => {
    const mean = (axis) => rows.reduce((sum, i) => sum + view.xyz[3 * i + axis], 0) / rows.length;
    const weight = rows.reduce((sum, i) => sum + weightOf(i), 0);
    return { point: [0, 1, 2].map(mean), rows, weight };
  });
  const places = [];
  for (const { point, rows } of clusters.sort((a, b) => b.weight - a.weight)) {
    if (places.length === MOST_PLACES) break;
    if (places.some((place) => distance(place.point, point) < side)) continue;
    places.push({ point, radius: 0.8 * side, text: commonest(view, mistakes, rows, weightOf) });
  }
  return places;
}

/** The weightiest confusion among some wrong points, in words. */
function commonest(view, mistakes, rows, weightOf) {
  const pairs = new Map();
  for (const i of rows) addTo(pairs, `${view.class[i]} ${mistakes[i]}`, i);
  const weight = (own) => own.length * weightOf(own[0]);
  const [worst] = [...pairs.values()].sort((a, b) => weight(b) - weight(a));
  const [truth, answer] = [view.class[worst[0]], mistakes[worst[0]] - 1].map(
    (i) => view.classes[i],
  );
  const points = worst.length === 1 ? "1 point" : `${formatted(worst.length)} points`;
  return `${points} of class ${truth.name}, taken for ${answer.name}`;
}

/** The gap's width is known, so look for a point with no kept point nearer than that. */
function widestGap(view, { is_kept, gap }) {
  const side = gap - 2 * view.step; // Coordinates were rounded.
  if (!view.is_whole || !(side > 0)) return [];
  const cells = new Map();
  is_kept.forEach((isKept, i) => {
    if (isKept) addTo(cells, String(cellOf(pointOf(view, i), side)), pointOf(view, i));
  });
  const steps = [0, -1, 1];
  const around = steps.flatMap((x) => steps.flatMap((y) => steps.map((z) => [x, y, z])));
  let last = null; // A scan's next point is usually covered by the same kept point.
  for (let i = 0; i < view.count; i++) {
    const point = pointOf(view, i);
    const covers = (kept) => distance(kept, point) < side;
    if (!view.is_source[i] || (last && covers(last))) continue;
    const [x, y, z] = cellOf(point, side);
    const isCovered = around.some(
      ([dx, dy, dz]) => (last = cells.get(String([x + dx, y + dy, z + dz]))?.find(covers)),
    );
    if (isCovered) continue;
    const text = `the nearest kept point is ${formatted(gap, 3)} ${view.unit} away`;
    return [{ point, radius: gap, text }];
  }
  return [];
}
