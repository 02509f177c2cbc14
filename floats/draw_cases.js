// What `draw` in draw_cases.py does, in WebGL 2. The page becomes the pictures, as JSON.
const gl = document.createElement("canvas").getContext("webgl2");

function link(vertex, fragment) {
  const program = gl.createProgram();
  for (const [stage, source] of [[gl.VERTEX_SHADER, vertex], [gl.FRAGMENT_SHADER, fragment]]) {
    const shader = gl.createShader(stage);
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    if (!gl.getShaderParameter(shader, gl.COMPILE_STATUS)) throw gl.getShaderInfoLog(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  return program;
}

function draw({ source, vertex, size, vertices, is_scene }) {
  const program = link(vertex, source);
  gl.useProgram(program);
  for (const [name, value] of Object.entries(given.uniforms)) {
    gl[Array.isArray(value) ? "uniform4fv" : "uniform1i"](gl.getUniformLocation(program, name), value);
  }
  gl.bindFramebuffer(gl.FRAMEBUFFER, gl.createFramebuffer());
  const colour = is_scene ? gl.RGBA8 : gl.RGBA32F;
  for (const [point, format] of [[gl.COLOR_ATTACHMENT0, colour], [gl.DEPTH_ATTACHMENT, gl.DEPTH_COMPONENT24]]) {
    const buffer = gl.createRenderbuffer();
    gl.bindRenderbuffer(gl.RENDERBUFFER, buffer);
    gl.renderbufferStorage(gl.RENDERBUFFER, format, size, size);
    gl.framebufferRenderbuffer(gl.FRAMEBUFFER, point, gl.RENDERBUFFER, buffer);
  }
  for (const test of [gl.DEPTH_TEST, gl.BLEND]) gl[is_scene ? "enable" : "disable"](test);
  gl.viewport(0, 0, size, size);
  gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
  gl.drawArrays(gl.TRIANGLES, 0, vertices);
  const pixels = new (is_scene ? Uint8Array : Float32Array)(size * size * 4);
  gl.readPixels(0, 0, size, size, gl.RGBA, is_scene ? gl.UNSIGNED_BYTE : gl.FLOAT, pixels);
  if (gl.getError()) throw "a GL call failed";
  return new Uint8Array(pixels.buffer).toBase64();
}

function drawAll() {
  gl.getExtension("EXT_color_buffer_float");
  gl.disable(gl.DITHER);
  gl.blendFunc(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA);
  [gl.LINEAR, gl.LINEAR_MIPMAP_LINEAR].forEach((filter, unit) => {
    gl.activeTexture(gl.TEXTURE0 + unit);
    gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA8, 256, 256, 0, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(given.texels));
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, filter);
    if (unit) gl.generateMipmap(gl.TEXTURE_2D);
  });
  return Object.fromEntries(given.cases.map(one => [one.name, draw(one)]));
}

try {
  document.body.textContent = JSON.stringify(drawAll());
} catch (error) {
  document.body.textContent = JSON.stringify({ error: String(error) });
}
