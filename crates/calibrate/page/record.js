// Runs each of PROBES as src/system.rs does, and writes the JSON of src/recording.rs.

const gl = document.createElement("canvas").getContext("webgl2");
const [progress, report, save] = ["progress", "status", "save"].map(id => document.getElementById(id));

const CRC_TABLE = Uint32Array.from({ length: 256 }, (_, crc) => {
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  return crc;
});

function checksum(parts) {
  const step = (crc, byte) => CRC_TABLE[(crc ^ byte) & 255] ^ (crc >>> 8);
  return ~parts.reduce((crc, part) => part.reduce(step, crc), ~0) >>> 0;
}

const fromBase64 = text => Uint8Array.from(atob(text), letter => letter.charCodeAt(0));
const toBase64 = bytes => btoa(Array.from(bytes, byte => String.fromCharCode(byte)).join(""));

function useShaders({ vertex, shader }) {
  if (!vertex) throw new Error("WebGL 2 has no compute shaders");
  if (!shader.startsWith("#version 300 es")) throw new Error("WebGL 2 has only GLSL ES 3.00");
  const program = gl.createProgram();
  for (const [stage, source] of [[gl.VERTEX_SHADER, vertex], [gl.FRAGMENT_SHADER, shader]]) {
    const object = gl.createShader(stage);
    gl.shaderSource(object, source);
    gl.compileShader(object);
    if (!gl.getShaderParameter(object, gl.COMPILE_STATUS)) throw new Error(gl.getShaderInfoLog(object));
    gl.attachShader(program, object);
  }
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS)) throw new Error(gl.getProgramInfoLog(program));
  gl.useProgram(program);
}

function bind({ size: [width, height], texels, mipmaps, wrap }) {
  gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
  gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA8, width, height, 0, gl.RGBA, gl.UNSIGNED_BYTE, fromBase64(texels));
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, mipmaps ? gl.LINEAR_MIPMAP_LINEAR : gl.LINEAR);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_S, wrap);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_T, wrap);
  if (mipmaps) gl.generateMipmap(gl.TEXTURE_2D);
}

function draw(probe) {
  useShaders(probe);
  if (probe.texture) bind(probe.texture);
  const { size, output } = probe;
  const [internal, format, type, Channels] = ["floats", "integers"].includes(output)
    ? [gl.RGBA32UI, gl.RGBA_INTEGER, gl.UNSIGNED_INT, Uint32Array]
    : [gl.RGBA8, gl.RGBA, gl.UNSIGNED_BYTE, Uint8Array];
  // WebGL fills a new renderbuffer with zeros.
  const frame = gl.createRenderbuffer();
  gl.bindRenderbuffer(gl.RENDERBUFFER, frame);
  gl.renderbufferStorage(gl.RENDERBUFFER, internal, size, size);
  gl.bindFramebuffer(gl.FRAMEBUFFER, gl.createFramebuffer());
  gl.framebufferRenderbuffer(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.RENDERBUFFER, frame);
  gl[output === "blended" ? "enable" : "disable"](gl.BLEND);
  gl.blendFunc(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA);
  gl.disable(gl.DITHER);
  gl.viewport(0, 0, size, size);
  gl.drawArrays(gl.TRIANGLES, 0, probe.vertices);
  const pixels = new Channels(size * size * 4);
  gl.readPixels(0, 0, size, size, format, type, pixels);
  const error = gl.getError();
  if (error) throw new Error(`the driver gives the GL error 0x${error.toString(16)}`);
  return new Uint8Array(pixels.buffer);
}

function entryOf(probe) {
  let [pixels, refusal] = [new Uint8Array(), null];
  try {
    pixels = draw(probe);
  } catch (error) {
    refusal = error.message;
  }
  if (gl.isContextLost()) throw new Error("The browser has taken the GPU away. Reload the page, and keep it in front.");
  const shaders = new TextEncoder().encode((probe.vertex || "") + probe.shader);
  const texels = fromBase64(probe.texture ? probe.texture.texels : "");
  return { probe, refusal, pixels: toBase64(pixels), checksum: checksum([shaders, texels, pixels]) };
}

async function record() {
  if (!gl) throw new Error("This browser has no WebGL 2, or it is turned off.");
  const names = gl.getExtension("WEBGL_debug_renderer_info");
  const device = gl.getParameter(names ? names.UNMASKED_RENDERER_WEBGL : gl.RENDERER);
  const entries = [];
  progress.max = PROBES.length;
  for (const probe of PROBES) {
    report.textContent = `Running shader ${entries.length + 1} of ${PROBES.length}.`;
    await new Promise(resume => setTimeout(resume));
    progress.value = entries.push(entryOf(probe));
  }
  const recording = JSON.stringify({ format: "nirsim recording", version: 1, device, entries });
  save.href = URL.createObjectURL(new Blob([recording], { type: "application/json" }));
  save.hidden = false;
  report.textContent = `Recorded ${device}.`;
}

record().catch(error => (report.textContent = `There is no recording. ${error.message}`));
