// Unpacks a view that packing.py packed, into typed arrays.

/** `mistakes` holds 0 for a point that is right, and otherwise 1 + the wrong class's place. */
export async function unpack(view, inflate) {
  const { count } = view;

  async function planes(text) {
    const bytes = await inflate(text);
    if (bytes.length === count) return bytes;
    const values = new Uint32Array(count);
    for (let start = 0, shift = 0; start < bytes.length; start += count, shift += 8) {
      for (let i = 0; i < count; i++) values[i] |= bytes[start + i] << shift;
    }
    return values;
  }

  async function sums(text) {
    const steps = await planes(text);
    const values = new Int32Array(count);
    for (let i = 0, sum = 0; i < count; i++) values[i] = sum += (steps[i] >>> 1) ^ -(steps[i] & 1);
    return values;
  }

  const xyz = new Float32Array(3 * count);
  for (const [axis, text] of view.xyz.entries()) {
    (await sums(text)).forEach((value, i) => (xyz[3 * i + axis] = value * view.step));
  }
  const panels = view.panels.map(async (panel) => ({
    ...panel,
    is_kept: await planes(panel.is_kept),
    mistakes: panel.mistakes && (await planes(panel.mistakes)),
  }));
  return {
    ...view,
    xyz,
    order: shuffled(count),
    is_source: await planes(view.is_source),
    class: view.class && (await planes(view.class)),
    intensity: view.intensity && (await sums(view.intensity)),
    colour: view.colour && (await Promise.all(view.colour.map(sums))),
    panels: await Promise.all(panels),
  };
}

/** The same view of a y-up object, stood upright. */
export function withYUp(view) {
  const xyz = view.xyz.slice();
  for (let i = 0; i < xyz.length; i += 3) [xyz[i + 1], xyz[i + 2]] = [-xyz[i + 2], xyz[i + 1]];
  return { ...view, xyz, altitude: 0 };
}

/** A fixed random order of the points. Any first part of it is a fair sample. */
function shuffled(count) {
  const order = new Uint32Array(count);
  for (let i = 0, state = 1; i < count; i++) {
    state = (state * 48271) % 2147483647;
    const j = state % (i + 1);
    order[i] = order[j];
    order[j] = i;
  }
  return order;
}
