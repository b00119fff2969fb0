// Draws dots with three.js. One WebGL context serves every panel, as a browser allows only a few.

import {
  BufferAttribute,
  BufferGeometry,
  DepthTexture,
  FullScreenQuad,
  Points,
  ShaderMaterial,
  Vector2,
  WebGLRenderer,
  WebGLRenderTarget,
} from "libraries.js";

// Each of the three layers has its own third of the depth range.
const DOTS = {
  vertexShader: `
    attribute vec4 ink;
    uniform float size;
    varying vec3 colour;
    void main() {
      gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
      gl_Position.z = (clamp(gl_Position.z, -0.99, 0.99) + 2.0 * (1.0 - ink.a)) / 3.0;
      gl_PointSize = ink.a == 0.0 ? max(1.0, 0.6 * size) : size;
      colour = ink.rgb / 255.0;
    }`,
  fragmentShader: `
    uniform float size;
    varying vec3 colour;
    void main() {
      if (size > 3.0 && distance(gl_PointCoord, vec2(0.5)) > 0.5) discard;
      gl_FragColor = vec4(colour, 1.0);
    }`,
};

// Eye-dome lighting: a pixel darkens as far as its neighbours are nearer, which outlines shapes.
const SHADING = {
  vertexShader: `
    varying vec2 place;
    void main() {
      place = uv;
      gl_Position = vec4(position.xy, 0.0, 1.0);
    }`,
  fragmentShader: `
    uniform sampler2D colours, depths;
    uniform vec2 reach;
    uniform float steepness;
    varying vec2 place;
    float behind(float depth, vec2 side) {
      return clamp((depth - texture2D(depths, place + side * reach).r) * steepness, 0.0, 1.0);
    }
    void main() {
      float depth = texture2D(depths, place).r;
      float shade = behind(depth, vec2(1, 0)) + behind(depth, vec2(-1, 0))
        + behind(depth, vec2(0, 1)) + behind(depth, vec2(0, -1));
      gl_FragColor = texture2D(colours, place) * vec4(vec3(1.0 - 0.35 * sqrt(shade)), 1.0);
    }`,
};
const DARKEST_STEP = 5; // In dots' widths. A step in depth this large gives the full shade.

export class Renderer {
  constructor(background) {
    this.background = background;
    this.gl = new WebGLRenderer({ alpha: true });
    this.target = new WebGLRenderTarget(1, 1, { depthTexture: new DepthTexture(1, 1) });
    this.material = new ShaderMaterial({ ...DOTS, uniforms: { size: { value: 1 } } });
    const uniforms = {
      colours: { value: this.target.texture },
      depths: { value: this.target.depthTexture },
      reach: { value: new Vector2() },
      steepness: { value: 1 },
    };
    this.shading = new FullScreenQuad(new ShaderMaterial({ ...SHADING, uniforms }));
    this.gl.sortObjects = false;
  }

  /** The caller disposes of the result's geometry. */
  dots({ xyz, inks }) {
    const geometry = new BufferGeometry();
    geometry.setAttribute("position", new BufferAttribute(xyz, 3));
    geometry.setAttribute("ink", new BufferAttribute(inks, 4));
    return Object.assign(new Points(geometry, this.material), { frustumCulled: false });
  }

  /** Draw the first `share` of the dots, `size` pixels wide, on a 2D canvas. */
  draw(dots, camera, canvas, size, share) {
    const { gl, target } = this;
    const { width, height } = canvas;
    if (target.width !== width || target.height !== height) {
      gl.setSize(width, height, false);
      target.setSize(width, height);
    }
    dots.geometry.setDrawRange(0, Math.ceil(share * dots.geometry.attributes.position.count));
    this.material.uniforms.size.value = size;
    gl.setRenderTarget(target);
    gl.render(dots, camera);

    const pixel = (camera.top - camera.bottom) / camera.zoom / height;
    const { reach, steepness } = this.shading.material.uniforms;
    reach.value.set(1 / width, 1 / height).multiplyScalar(Math.ceil(size / 3));
    steepness.value = (3 * (camera.far - camera.near)) / (DARKEST_STEP * size * pixel);
    gl.setRenderTarget(null);
    this.shading.render(gl);

    const context = canvas.getContext("2d");
    context.fillStyle = this.background;
    context.fillRect(0, 0, width, height);
    context.drawImage(gl.domElement, 0, 0);
  }
}
